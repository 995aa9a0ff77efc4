//===- Real.cpp - Covering a real product with AVX-512's tiles ------------===//
//
// This file is compiled once for each real type, which ACCEL_SMALL_TYPE names.
//
// The rows of C are cut into panels of up to four vectors, and each panel into
// column tiles as wide as the registers allow. A transposed A is first copied
// to the stack, one panel at a time.
//
// Rows that fill little of their vector would waste most of each multiply-add.
// If k is long enough, they get vectors along k where the columns of B are
// contiguous, and otherwise along n. So does all of a transposed A that too few
// columns would use. The costs below count multiply-adds, or the time of one.
//
//===----------------------------------------------------------------------===//

#include "Small/Avx512/MaskedTile.h"
#include "Small/Avx512/Transpose.h"
#include "Small/Shapes.h"

#include <array>

using namespace accel;
using namespace accel::small;
using namespace accel::small::avx512;

constexpr Type T = Type::ACCEL_SMALL_TYPE;
constexpr int Size = ElementBytes<T>, Lanes = FullBytes / Size;
constexpr int MaxHeight = 4, MaxPanelRows = MaxHeight * Lanes;
/// For each height. Beside its sums, a tile needs a column of A and an element
/// of B.
constexpr int MaxWidths[MaxHeight] = {16, 14, 9, 6};
constexpr int CopyBytes = 12 << 10;

/// Up to this k, column tiles are taken without a look at the costs. It is a
/// multiple of eight.
constexpr int ShortDepth = 16;

namespace {

/// The tiles for a panel of so many rows.
struct PanelKind {
  /// The first is one column wide.
  Tile<T> *const *Tiles;
  uint16_t MaxWidth, LastLanes;
  uint16_t ColumnBytes;
};

template <Tile<T> *...Each> struct TileList {
  static constexpr Tile<T> *All[] = {Each...};
};

} // namespace

/// The narrowest vector that holds \p Rows, or else the widest.
static constexpr int bytesFor(int64_t Rows) {
  if (Rows * Size > 32)
    return FullBytes;
  return Rows * Size > 16 ? 32 : 16;
}

template <bool HasRowsOfB, int Rows> static consteval PanelKind columnPanel() {
  constexpr int Bytes = bytesFor(Rows), Height = (Rows + Lanes - 1) / Lanes;
  constexpr int MaxWidth = MaxWidths[Height - 1];
  return []<int... J>(std::integer_sequence<int, J...>) {
    return PanelKind{
        TileList<columnTile<T, HasRowsOfB, Bytes, Height, J + 1>...>::All,
        MaxWidth, firstLanes(Rows - (Height - 1) * Lanes), FullBytes * Height};
  }(std::make_integer_sequence<int, MaxWidth>());
}

template <int Rows> static consteval PanelKind dotPanel() {
  constexpr int MaxWidth = Rows < 3 ? 8 : 6;
  return []<int... J>(std::integer_sequence<int, J...>) {
    return PanelKind{TileList<dotTile<T, Rows, J + 1>...>::All, MaxWidth, 0, 0};
  }(std::make_integer_sequence<int, MaxWidth>());
}

// In both, the first is for one row.
constexpr auto ColumnPanels = []<int... I>(std::integer_sequence<int, I...>) {
  return std::array{
      std::array{columnPanel<false, I + 1>(), columnPanel<true, I + 1>()}...};
}(std::make_integer_sequence<int, MaxPanelRows>());
constexpr PanelKind DotPanels[MaxDotRows] = {dotPanel<1>(), dotPanel<2>(),
                                             dotPanel<3>(), dotPanel<4>()};

ACCEL_INLINE const PanelKind &panelFor(const Product<T> &P, int64_t Rows) {
  return ColumnPanels[Rows - 1][P.B.Down != Size];
}

ACCEL_INLINE int64_t vectorsFor(uint64_t Elements) {
  return int64_t((Elements + Lanes - 1) / Lanes);
}

ACCEL_INLINE Input transposeOf(const Input &X) {
  return {X.Data, X.Across, X.Down, false};
}

/// The next part of \p Left, of at most \p Max. The last two are of nearly one
/// size, since a thin one would be bound by loads or by latency.
ACCEL_INLINE int64_t nextPart(int64_t Left, int64_t Max) {
  if (Left >= 2 * Max)
    return Max;
  return Left > Max ? (Left + 1) / 2 : Left;
}

[[gnu::noinline]] static void multiplyTiles(const Product<T> &P, const char *A,
                                            int64_t Stride,
                                            const PanelKind &Kind, char *C) {
  const char *B = P.B.Data;
  // A column of C must stay in the cache from its load to its store.
  constexpr int64_t Narrow = 6;
  const int64_t MaxWidth =
      overfillsSet(P.AcrossC, Kind.MaxWidth) ? Narrow : Kind.MaxWidth;
  for (int64_t Left = P.N; Left > 0;) {
    const int64_t Width = nextPart(Left, MaxWidth);
    Kind.Tiles[Width - 1](P, A, Stride, B, C, Kind.LastLanes);
    B += Width * P.B.Across;
    C += Width * P.AcrossC;
    Left -= Width;
  }
}

/// Computes the panel at \p C, from the rows at \p A.
ACCEL_INLINE void multiplyPanel(const Product<T> &P, const char *A,
                                int64_t Stride, const PanelKind &Kind,
                                char *C) {
  if (P.N > Kind.MaxWidth)
    return multiplyTiles(P, A, Stride, Kind, C);
  Kind.Tiles[P.N - 1](P, A, Stride, P.B.Data, C, Kind.LastLanes);
}

/// Calls `Use(Part)` on slices of \p P along k, of at most \p MaxDepth each.
/// All but the first add to C.
template <class Function>
ACCEL_INLINE void forEachSlice(const Product<T> &P, int64_t MaxDepth,
                               Function Use) {
  if (P.K <= MaxDepth) [[likely]]
    return Use(P);
  Product<T> Part = P;
  for (int64_t Left = P.K; Left > 0; Left -= Part.K) {
    Part.K = nextPart(Left, MaxDepth);
    Use(Part);
    Part.A.Data += Part.K * P.A.Across;
    Part.B.Data += Part.K * P.B.Down;
    Part.Beta = {1, 0, Factor::One};
  }
}

/// Copies any number of rows of a transposed A, a full vector at a time.
[[gnu::flatten, gnu::noinline]] static void
transposeRows(const char *From, int64_t Stride, int64_t Rows, int64_t Length,
              char *To, int64_t Across) {
  for (; Rows > 0; Rows -= Lanes, From += Lanes * Stride, To += FullBytes)
    transpose<T, FullBytes>(From, Stride, Rows < Lanes ? Rows : Lanes, Length,
                            To, Across);
}

/// Computes a panel of \p Rows from row \p First on, where A is transposed.
[[gnu::noinline]] static void multiplyCopied(const Product<T> &P, int64_t First,
                                             int64_t Rows) {
  alignas(FullBytes) char Copy[CopyBytes];
  const PanelKind &Kind = panelFor(P, Rows);
  const int64_t Across = Kind.ColumnBytes;
  static constexpr uint8_t Deepest[] = {CopyBytes / 64, CopyBytes / 128,
                                        CopyBytes / 192, CopyBytes / 256};
  forEachSlice(P, Deepest[uint64_t(Rows - 1) / Lanes],
               [&](const Product<T> &Part) ACCEL_LAMBDA {
                 transposeRows(Part.A.Data + First * P.A.Down, P.A.Down, Rows,
                               Part.K, Copy, Across);
                 multiplyPanel(Part, Copy, Across, Kind, P.C + First * Size);
               });
}

/// The same for all of a product whose rows take \p Height vectors, and whose k
/// is short.
template <int Bytes, int Height = 1>
[[gnu::flatten, gnu::noinline]] static void multiplyTiny(const Product<T> &P) {
  constexpr int Across = Height * Bytes, Whole = (Height - 1) * Lanes;
  alignas(Bytes) char Copy[ShortDepth * Across];
  if constexpr (Height == 2)
    transpose<T, Bytes>(P.A.Data, P.A.Down, Lanes, P.K, Copy, Across);
  transpose<T, Bytes>(P.A.Data + Whole * P.A.Down, P.A.Down, P.M - Whole, P.K,
                      Copy + Whole * Size, Across);
  multiplyPanel(P, Copy, Across, panelFor(P, P.M), P.C);
}

ACCEL_INLINE bool needsCopy(const Product<T> &P, int64_t Rows) {
  return P.A.Down != Size && Rows > 1;
}

/// The rows of the next panel. It is no taller than lets one tile span \p N.
ACCEL_INLINE int64_t nextPanel(int64_t Left, int64_t N) {
  int64_t Height = MaxHeight;
  if (N > MaxWidths[3] && N <= MaxWidths[1])
    Height = N <= MaxWidths[2] ? 3 : 2;
  return Left <= Height * Lanes ? Left
                                : nextPart(vectorsFor(Left), Height) * Lanes;
}

/// Computes the first \p Count full panels, where n is \p Width. Each is a
/// single narrow tile, which would take less time than choosing and calling it.
template <int Width>
[[gnu::flatten, gnu::noinline]] static void
multiplyNarrow(const Product<T> &Shared, int64_t Count) {
  // No store to C can change a copy, so it need not be read again.
  const Product<T> P = Shared;
  for (int64_t At = 0; Count > 0; --Count, At += MaxPanelRows * Size) {
    if (P.B.Down == Size)
      columnTile<T, false, FullBytes, MaxHeight, Width>(
          P, P.A.Data + At, P.A.Across, P.B.Data, P.C + At, firstLanes(Lanes));
    else
      columnTile<T, true, FullBytes, MaxHeight, Width>(
          P, P.A.Data + At, P.A.Across, P.B.Data, P.C + At, firstLanes(Lanes));
  }
}

/// Computes the first \p End rows with vectors along m.
ACCEL_INLINE void multiplyAlongM(const Product<T> &P, int64_t End) {
  int64_t First = 0;
  if (P.N <= 2 && End >= 2 * MaxPanelRows && P.A.Down == Size) [[unlikely]] {
    const int64_t Count = End / MaxPanelRows;
    (P.N == 1 ? multiplyNarrow<1> : multiplyNarrow<2>)(P, Count);
    First = Count * MaxPanelRows;
  }
  for (int64_t Rows = 0; First < End; First += Rows) {
    Rows = nextPanel(End - First, P.N);
    if (needsCopy(P, Rows))
      multiplyCopied(P, First, Rows);
    else
      multiplyPanel(P, P.A.Data + First * P.A.Down, P.A.Across,
                    panelFor(P, Rows), P.C + First * Size);
  }
}

/// Computes \p Rows from row \p First on as dot products, where A is not
/// transposed. Its rows are copied, as the columns of its transpose.
[[gnu::noinline]] static void dotCopied(const Product<T> &P, int64_t First,
                                        int64_t Rows) {
  constexpr int RowBytes = CopyBytes / 8;
  alignas(FullBytes) char Copy[CopyBytes];
  forEachSlice(P, RowBytes / Size, [&](const Product<T> &Part) ACCEL_LAMBDA {
    transposeRows(Part.A.Data + First * Size, P.A.Across, Part.K, Rows, Copy,
                  RowBytes);
    multiplyPanel(Part, Copy, RowBytes, DotPanels[Rows - 1],
                  P.C + First * Size);
  });
}

/// Computes the rows from \p First on with vectors along k.
ACCEL_INLINE void multiplyAlongK(const Product<T> &P, int64_t First) {
  for (int64_t Rows = 0; First < P.M; First += Rows) {
    Rows = P.M - First < MaxDotRows ? P.M - First : MaxDotRows;
    if (P.A.Across != Size)
      dotCopied(P, First, Rows);
    else
      multiplyPanel(P, P.A.Data + First * P.A.Down, P.A.Down,
                    DotPanels[Rows - 1], P.C + First * Size);
  }
}

/// Computes \p Rows from row \p First on, which fit a vector of \p Bytes, with
/// vectors along n. That is the transposed product, which goes to the stack.
template <int Bytes>
[[gnu::flatten, gnu::noinline]] static void
multiplyAlongN(const Product<T> &P, int64_t First, int64_t Rows) {
  constexpr int RowBytes = MaxPanelRows * Size;
  alignas(FullBytes) char Sums[Bytes / Size * RowBytes];
  Product<T> Turned{0,
                    Rows,
                    P.K,
                    {},
                    transposeOf(P.A),
                    nullptr,
                    RowBytes,
                    {1, 0, Factor::One},
                    {0, 0, Factor::Zero}};
  Turned.B.Data += First * P.A.Down;
  for (int64_t J = 0, Width = 0; J < P.N; J += Width) {
    Width = nextPanel(P.N - J, Rows);
    multiplyPanel(Turned, P.B.Data + J * Size, P.B.Down,
                  panelFor(Turned, Width), Sums);
    char *C = P.C + First * Size + J * P.AcrossC;
    // The rows beyond those that have been summed are masked off.
    forEachSquare<T, Bytes>(Neighbours<RowBytes>{Sums}, Width,
                            [&](auto &Columns, int64_t Left) ACCEL_LAMBDA {
                              update(Columns, P, C, firstLanes(Rows), Left);
                              C += int64_t(std::size(Columns)) * P.AcrossC;
                            });
  }
}

/// What transposing costs for each vector that comes of it.
constexpr int TransposeCost = T == Type::D ? 3 : 4;

ACCEL_INLINE int64_t costAlongM(const Product<T> &P, int64_t Rows) {
  // A single vector is bound by its loads.
  const int64_t Step = P.N + (Rows <= Lanes ? P.N / 8 : 0);
  return vectorsFor(Rows) * P.K *
         (Step + (needsCopy(P, Rows) ? TransposeCost : 0));
}

ACCEL_INLINE int64_t costAlongK(const Product<T> &P, int64_t Rows) {
  constexpr int AddingLanes = T == Type::D ? 1 : 2, Start = 40;
  const int64_t Copying =
      P.A.Across != Size ? (Rows + 3) / 4 * (3 * P.K + Start) : 0;
  return P.N * (Rows * (vectorsFor(P.K) + AddingLanes) + Rows / 2 + 1) +
         Copying + Start;
}

ACCEL_INLINE int64_t costAlongN(const Product<T> &P, int64_t Rows) {
  constexpr int Start = 80;
  return vectorsFor(P.N) * P.K * Rows +
         vectorsFor(Rows) *
             (vectorsFor(P.N) * P.K + P.N * TransposeCost + Start);
}

/// How many rows, from the first on, are best done with vectors along m.
ACCEL_INLINE int64_t rowsAlongM(const Product<T> &P) {
  // A vector of rows then takes less time than looking for a better way.
  constexpr int64_t LeastWork = 128;
  if (P.N * P.K < LeastWork && P.K <= ShortDepth)
    return P.M;
  auto IsOtherCheaper = [&](int64_t Rows) ACCEL_LAMBDA {
    return (P.B.Down == Size ? costAlongK(P, Rows) : costAlongN(P, Rows)) <
           costAlongM(P, Rows);
  };
  const int64_t Ragged = uint64_t(P.M) % Lanes;
  const int64_t End = Ragged && IsOtherCheaper(Ragged) ? P.M - Ragged : P.M;
  return needsCopy(P, End) && IsOtherCheaper(End) ? 0 : End;
}

[[gnu::noinline]] static void multiplyByCost(const Product<T> &P) {
  int64_t First = rowsAlongM(P);
  multiplyAlongM(P, First);
  if (P.B.Down == Size)
    return multiplyAlongK(P, First);
  for (; P.M - First > Lanes; First += Lanes)
    multiplyAlongN<FullBytes>(P, First, Lanes);
  const int64_t Rows = P.M - First;
  if (bytesFor(Rows) == FullBytes)
    multiplyAlongN<FullBytes>(P, First, Rows);
  else if (bytesFor(Rows) == 32)
    multiplyAlongN<32>(P, First, Rows);
  else if (Rows)
    multiplyAlongN<16>(P, First, Rows);
}

/// A single row of C that is contiguous is a column of its transpose.
[[gnu::noinline]] static void multiplyOneRow(const Product<T> &P) {
  if (P.AcrossC != Size)
    return multiplyByCost(P);
  multiplyByCost({P.N, 1, P.K, transposeOf(P.B), transposeOf(P.A), P.C,
                  P.N * Size, P.Alpha, P.Beta});
}

template <> void small::multiply<T, Isa::Avx512>(const Product<T> &P) {
  if (P.K > ShortDepth || P.M > 2 * Lanes || P.N > (P.M == 1 ? Lanes : 64))
      [[unlikely]]
    return P.M == 1 ? multiplyOneRow(P) : multiplyByCost(P);
  if (!needsCopy(P, P.M)) [[likely]]
    return multiplyPanel(P, P.A.Data, P.A.Across, panelFor(P, P.M), P.C);
  if (P.M > Lanes)
    return multiplyTiny<FullBytes, 2>(P);
  if (bytesFor(P.M) == FullBytes)
    return multiplyTiny<FullBytes>(P);
  return bytesFor(P.M) == 32 ? multiplyTiny<32>(P) : multiplyTiny<16>(P);
}
