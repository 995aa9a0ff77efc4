//===- Kernels.cpp - Covering a product with tiles ------------------------===//
//
// This file is compiled once for each element type and instruction set, which
// ACCEL_SMALL_TYPE and ACCEL_SMALL_ISA name. All that it knows of the latter is
// the size and number of the vector registers.
//
// The vector is the widest that a column of C can fill. The rows are cut into
// panels of up to three vectors, and each panel into tiles as wide as the
// registers allow. There is a tile of every smaller width too, so the edges
// need no masks and no scalar code. A short k is streamed instead (Stream.h),
// and a last row that is left over may be done apart (Dot.h).
//
//===----------------------------------------------------------------------===//

#include "Small/Dot.h"
#include "Small/Pack.h"
#include "Small/Stream.h"
#include "Small/Tile.h"

using namespace accel;
using namespace accel::small;

constexpr Type T = Type::ACCEL_SMALL_TYPE;
constexpr Isa Target = Isa::ACCEL_SMALL_ISA;
constexpr Registers Machine = Target == Isa::Avx2     ? Registers{32, 16}
                              : Target == Isa::Avx512 ? Registers{64, 32}
                                                      : Registers{16, 32};
constexpr int Size = ElementBytes<T>;
constexpr int MaxHeight = 3;

/// Beside the sums, a tile needs a column of A and an element of B. Eight
/// columns use up the registers that can hold their offsets. Streaming needs as
/// many registers for each step along k as a tile does for each column.
static consteval int maxWidth(int Height) {
  int Fitting = (Machine.Count - Height - 1) / (Height * PartsOf<T>);
  int Most = 8 / PartsOf<T>;
  return Fitting < Most ? Fitting : Most;
}

template <> void small::multiply<T, Target>(const Product<T> &P);

namespace {

/// For each n: the tiles before column End have this Width, and the rest one
/// less. A narrow tile at the edge would have too few sums to hide latency.
struct Cuts {
  struct {
    uint8_t Width, End;
  } For[Slice + 1] = {};

  consteval explicit Cuts(int MaxWidth) {
    for (int N = 1; N <= Slice; ++N) {
      int Tiles = (N + MaxWidth - 1) / MaxWidth;
      int Width = (N + Tiles - 1) / Tiles;
      For[N] = {uint8_t(Width), uint8_t((N - Tiles * (Width - 1)) * Width)};
    }
  }
};

} // namespace

/// Computes a panel, with the kernels that suit n and k.
template <int Bytes, int Height, int... I>
ACCEL_INLINE void multiplyColumns(const Product<T> &P, const Panel &Rows,
                                  std::integer_sequence<int, I...>) {
  using Stream = void(const Product<T> &, const Panel &);
  static constexpr Stream *OfDepth[] = {
      streamColumns<T, Bytes, Height, I + 1>...};
  // Loading all of A first pays only if enough columns use it.
  if (P.K <= maxWidth(Height) && P.K <= P.N)
    return OfDepth[P.K - 1](P, Rows);

  using Tiles = void(const Product<T> &, const Panel &, int64_t, int64_t);
  static constexpr Tiles *OfWidth[] = {
      nullptr, multiplyTiles<T, Bytes, Height, I + 1>...};
  static constexpr Cuts Table(maxWidth(Height));
  auto [Width, End] = Table.For[P.N];
  if (End != P.N) [[unlikely]]
    OfWidth[Width - 1](P, Rows, End, P.N);
  OfWidth[Width](P, Rows, 0, End);
}

template <int Bytes, int Height>
ACCEL_INLINE void multiplyColumns(const Product<T> &P, const Panel &Rows) {
  multiplyColumns<Bytes, Height>(
      P, Rows, std::make_integer_sequence<int, maxWidth(Height)>());
}

/// Computes a panel from a copy of its rows of A. Its first and last vectors
/// start at rows \p First and \p Last.
template <int Bytes, int Height>
[[gnu::flatten, gnu::noinline]] static void
multiplyPacked(const Product<T> &P, int64_t First, int64_t Last) {
  constexpr int Across = Height * Bytes;
  alignas(Machine.Bytes) char Copy[Slice * Across];
  ACCEL_UNROLL
  for (int I = 0; I < Height; ++I) {
    int64_t Row = I == Height - 1 ? Last : First + I * (Bytes / Size);
    pack<T, Bytes>(P, P.A.Data + Row * P.A.Down, Copy + I * Bytes, Across);
  }
  multiplyColumns<Bytes, Height>(P, {Copy, Across, P.C + First * Size,
                                     Across - Bytes, (Last - First) * Size});
}

/// Computes rows [\p First, \p End), which take \p Height vectors.
template <int Bytes, int Height>
ACCEL_INLINE void multiplyPanel(const Product<T> &P, int64_t First,
                                int64_t End) {
  int64_t Last = End - Bytes / Size;
  if ((Height * Bytes > Size && P.A.Down != Size) ||
      (isComplex(T) && P.A.Conjugate)) [[unlikely]]
    return multiplyPacked<Bytes, Height>(P, First, Last);
  int64_t Offset = (Last - First) * Size;
  multiplyColumns<Bytes, Height>(P, {P.A.Data + First * Size, P.A.Across,
                                     P.C + First * Size, Offset, Offset});
}

/// Computes the first \p M rows, which are more than one panel. No panel is
/// left with a single vector: a ragged one needs a neighbour to overlap, and a
/// whole one would load more than it multiplies.
[[gnu::noinline]] static void multiplyPanels(const Product<T> &P, int64_t M) {
  constexpr int Rows = Machine.Bytes / Size;
  int64_t First = 0;
  for (; M - First > 4 * Rows; First += MaxHeight * Rows)
    multiplyPanel<Machine.Bytes, MaxHeight>(P, First, First + MaxHeight * Rows);
  if (M - First > MaxHeight * Rows) {
    multiplyPanel<Machine.Bytes, 2>(P, First, First + 2 * Rows);
    First += 2 * Rows;
  }
  if (M - First > 2 * Rows)
    multiplyPanel<Machine.Bytes, MaxHeight>(P, First, M);
  else
    multiplyPanel<Machine.Bytes, 2>(P, First, M);
}

/// Computes the first \p M rows, with vectors of at most \p Bytes.
template <int Bytes = Machine.Bytes>
ACCEL_INLINE void multiplyRows(const Product<T> &P, int64_t M) {
  constexpr int Rows = Bytes / Size;
  if constexpr (Bytes == Machine.Bytes) {
    if (M > MaxHeight * Rows)
      return multiplyPanels(P, M);
    if (M > 2 * Rows)
      return multiplyPanel<Bytes, MaxHeight>(P, 0, M);
  }
  if constexpr (Rows > 1 || Bytes == Machine.Bytes) {
    if (M > Rows)
      return multiplyPanel<Bytes, 2>(P, 0, M);
  }
  if constexpr (Rows > 1) {
    if (M < Rows)
      return multiplyRows<Bytes / 2>(P, M);
  }
  multiplyPanel<Bytes, 1>(P, 0, M);
}

/// Computes the last row by itself, and returns true, if that is faster.
template <Type U> ACCEL_INLINE bool multiplyOddRow(const Product<U> &P) {
  if constexpr (!isComplex(U)) {
    constexpr int Rows = Machine.Bytes / Size;
    // Within one panel, a second pass over B costs more than the idle lanes.
    bool IsOdd = P.M == 1 || (P.M > MaxHeight * Rows && P.M % Rows == 1 &&
                              P.K > maxWidth(2));
    if (IsOdd && P.B.Down == Size && P.K > Rows && P.N >= 4) [[unlikely]] {
      multiplyRow<U, Machine.Bytes>(P, P.M - 1);
      return true;
    }
  }
  return false;
}

/// Cuts a product into slices. All but the first along k add to C.
[[gnu::noinline]] static void multiplySlices(const Product<T> &Whole) {
  for (int64_t J = 0; J < Whole.N; J += Slice) {
    Product<T> P = Whole;
    P.N = Whole.N - J < Slice ? Whole.N - J : Slice;
    P.B.Data += J * P.B.Across;
    P.C += J * P.AcrossC;
    for (int64_t Left = Whole.K; Left > 0; Left -= Slice) {
      P.K = Left < Slice ? Left : Slice;
      multiply<T, Target>(P);
      P.A.Data += Slice * P.A.Across;
      P.B.Data += Slice * P.B.Down;
      P.Beta = {1, 0, Factor::One};
    }
  }
}

template <> void small::multiply<T, Target>(const Product<T> &P) {
  if (((P.N - 1) | (P.K - 1)) >= Slice) [[unlikely]]
    return multiplySlices(P);
  if (int64_t M = multiplyOddRow(P) ? P.M - 1 : P.M)
    multiplyRows(P, M);
}
