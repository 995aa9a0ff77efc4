//===- Rect.h - Ranges and rectangles of matrix elements ------------------===//

#ifndef ACCEL_SUPPORT_RECT_H
#define ACCEL_SUPPORT_RECT_H

#include <algorithm>
#include <cstdint>
#include <vector>

namespace accel {

constexpr int64_t divideCeil(int64_t Value, int64_t By) {
  return (Value + By - 1) / By;
}

constexpr int64_t alignTo(int64_t Value, int64_t Multiple) {
  return divideCeil(Value, Multiple) * Multiple;
}

/// The indices from Begin up to, but without, End.
struct Range {
  int64_t Begin = 0;
  int64_t End = 0;

  int64_t size() const { return std::max<int64_t>(End - Begin, 0); }
  bool empty() const { return End <= Begin; }
  bool contains(int64_t I) const { return I >= Begin && I < End; }
  bool operator==(const Range &) const = default;
};

inline Range intersect(Range X, Range Y) {
  return {std::max(X.Begin, Y.Begin), std::min(X.End, Y.End)};
}

inline bool contains(Range Outer, Range Inner) {
  return intersect(Outer, Inner) == Inner;
}

inline Range hull(Range X, Range Y) {
  return {std::min(X.Begin, Y.Begin), std::max(X.End, Y.End)};
}

/// The piece with this \p Index, when \p R is cut into pieces of \p Size.
inline Range pieceOf(Range R, int64_t Size, int64_t Index) {
  return {R.Begin + Index * Size,
          std::min(R.Begin + (Index + 1) * Size, R.End)};
}

/// Cuts \p R into consecutive pieces of \p Size, and perhaps one shorter.
inline std::vector<Range> cut(Range R, int64_t Size, bool Backwards = false) {
  std::vector<Range> Pieces;
  for (int64_t Begin = R.Begin; Begin < R.End; Begin += Size)
    Pieces.push_back({Begin, std::min(Begin + Size, R.End)});
  if (Backwards)
    std::ranges::reverse(Pieces);
  return Pieces;
}

struct Rect {
  Range Rows;
  Range Columns;

  int64_t area() const { return Rows.size() * Columns.size(); }
  bool empty() const { return Rows.empty() || Columns.empty(); }
  bool operator==(const Rect &) const = default;
};

inline Rect intersect(Rect X, Rect Y) {
  return {intersect(X.Rows, Y.Rows), intersect(X.Columns, Y.Columns)};
}

inline Rect hull(Rect X, Rect Y) {
  return {hull(X.Rows, Y.Rows), hull(X.Columns, Y.Columns)};
}

inline bool contains(Rect Outer, Rect Inner) {
  return intersect(Outer, Inner) == Inner;
}

} // namespace accel

#endif // ACCEL_SUPPORT_RECT_H
