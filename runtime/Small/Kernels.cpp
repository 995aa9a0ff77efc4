//===- Kernels.cpp - Covering a product with tiles ------------------------===//
//
// This file is compiled once for each element type and instruction set, which
// ACCEL_SMALL_TYPE and ACCEL_SMALL_ISA name. All that it knows of the latter is
// the size and number of the vector registers. Real types have kernels of their
// own for AVX-512, in Avx512/Real.cpp.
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
#include "Small/Shapes.h"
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
  int Max = 8 / PartsOf<T>;
  return Fitting < Max ? Fitting : Max;
}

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

using Tiles = void(const Product<T> &, const Panel &, int64_t, int64_t);

/// Computes the columns before \p End with `Wider[0]`, and the rest with
/// `Wider[-1]`. Inlined, it would have every panel save registers.
[[gnu::noinline]] static void multiplyTwoWidths(const Product<T> &P,
                                                const Panel &Rows,
                                                Tiles *const *Wider,
                                                int64_t End) {
  Wider[-1](P, Rows, End, P.N);
  Wider[0](P, Rows, 0, End);
}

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

  static constexpr Tiles *OfWidth[] = {
      nullptr, multiplyTiles<T, Bytes, Height, I + 1>...};
  static constexpr Cuts Table(maxWidth(Height));
  auto [Width, End] = Table.For[P.N];
  if (End != P.N) [[unlikely]]
    return multiplyTwoWidths(P, Rows, &OfWidth[Width], End);
  OfWidth[Width](P, Rows, 0, End);
}

template <int Bytes, int Height>
ACCEL_INLINE void multiplyColumns(const Product<T> &P, const Panel &Rows) {
  multiplyColumns<Bytes, Height>(
      P, Rows, std::make_integer_sequence<int, maxWidth(Height)>());
}

/// Whether a panel of \p Bytes in all cannot read A where it is.
template <int Bytes> ACCEL_INLINE bool needsCopy(const Product<T> &P) {
  return (Bytes > Size && P.A.Down != Size) || (isComplex(T) && P.A.Conjugate);
}

/// The panel whose first and last vectors start at rows \p First and \p Last.
ACCEL_INLINE Panel panelInPlace(const Product<T> &P, int64_t First,
                                int64_t Last) {
  int64_t Offset = (Last - First) * Size;
  return {P.A.Data + First * Size, P.A.Across, P.C + First * Size, Offset,
          Offset};
}

/// The same panel, with its rows of A packed into \p Copy.
template <int Bytes, int Height>
ACCEL_INLINE Panel panelInCopy(const Product<T> &P, int64_t First, int64_t Last,
                               char *Copy) {
  constexpr int Across = Height * Bytes;
  ACCEL_UNROLL
  for (int I = 0; I < Height; ++I) {
    int64_t Row = I == Height - 1 ? Last : First + I * (Bytes / Size);
    pack<T, Bytes>(P, P.A.Data + Row * P.A.Down, Copy + I * Bytes, Across);
  }
  return {Copy, Across, P.C + First * Size, Across - Bytes,
          (Last - First) * Size};
}

template <int Bytes, int Height>
[[gnu::flatten, gnu::noinline]] static void
multiplyPacked(const Product<T> &P, int64_t First, int64_t Last) {
  alignas(Machine.Bytes) char Copy[Slice * Height * Bytes];
  multiplyColumns<Bytes, Height>(
      P, panelInCopy<Bytes, Height>(P, First, Last, Copy));
}

/// Computes rows [\p First, \p End), which take \p Height vectors.
template <int Bytes, int Height>
ACCEL_INLINE void multiplyPanel(const Product<T> &P, int64_t First,
                                int64_t End) {
  int64_t Last = End - Bytes / Size;
  if (needsCopy<Height * Bytes>(P)) [[unlikely]]
    return multiplyPacked<Bytes, Height>(P, First, Last);
  multiplyColumns<Bytes, Height>(P, panelInPlace(P, First, Last));
}

/// Computes \p Count full panels, where n is \p Width. Each is a single narrow
/// tile, which would take less time than choosing and calling its kernel.
template <int Width>
[[gnu::flatten, gnu::noinline]] static void
multiplyNarrow(const Product<T> &Shared, int64_t Count) {
  constexpr int Bytes = Machine.Bytes, Rows = Bytes / Size;
  // No store to C can change a copy, so it need not be read again.
  Product<T> P = Shared;
  P.N = Width;
  auto Run = [&](auto PanelAt) ACCEL_LAMBDA {
    do {
      multiplyTiles<T, Bytes, MaxHeight, Width>(
          P, PanelAt(0, (MaxHeight - 1) * Rows), 0, Width);
      conceal(P.A.Data += MaxHeight * Rows * P.A.Down);
      conceal(P.C += MaxHeight * Bytes);
    } while (--Count);
  };
  alignas(Bytes) char Copy[Slice * MaxHeight * Bytes];
  if (needsCopy<MaxHeight * Bytes>(P))
    Run([&](int64_t First, int64_t Last) ACCEL_LAMBDA {
      return panelInCopy<Bytes, MaxHeight>(P, First, Last, Copy);
    });
  else
    Run([&](int64_t First, int64_t Last)
            ACCEL_LAMBDA { return panelInPlace(P, First, Last); });
}

/// Computes the first \p M rows, which fill one panel at least. No panel is
/// left with a single vector: a ragged one needs a neighbour to overlap, and a
/// whole one would load more than it multiplies.
ACCEL_INLINE void multiplyPanels(const Product<T> &P, int64_t M) {
  constexpr int Rows = Machine.Bytes / Size;
  int64_t First = 0;
  if (P.N <= 2 && M > (MaxHeight + 4) * Rows) [[unlikely]] {
    int64_t Count = (M - Rows - 1) / (MaxHeight * Rows);
    (P.N == 1 ? multiplyNarrow<1> : multiplyNarrow<2>)(P, Count);
    First = Count * MaxHeight * Rows;
  }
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

/// Computes the last row by itself, and returns true, if that is faster.
template <Type U> ACCEL_INLINE bool multiplyOddRow(const Product<U> &P) {
  if constexpr (!isComplex(U)) {
    if (P.B.Down == Size && P.K > Machine.Bytes / Size && P.N >= 4) {
      multiplyRow<U, Machine.Bytes>(P, P.M - 1);
      return true;
    }
  }
  return false;
}

/// Computes a product that is one panel.
template <int Bytes, int Height>
[[gnu::noinline]] static void multiplyShort(const Product<T> &P) {
  // If there are other rows, a second pass over B costs more than idle lanes.
  if (Height * Bytes == Size && multiplyOddRow(P)) [[unlikely]]
    return;
  multiplyPanel<Bytes, Height>(P, 0, Height == 1 ? Bytes / Size : P.M);
}

/// Computes a product that is more than one panel.
[[gnu::noinline]] static void multiplyTall(const Product<T> &P) {
  bool IsOdd = P.M % (Machine.Bytes / Size) == 1 && P.K > maxWidth(2);
  multiplyPanels(P, IsOdd && multiplyOddRow(P) ? P.M - 1 : P.M);
}

/// The function for \p M rows, which has the widest vectors that they fill.
template <int M, int Bytes = Machine.Bytes> static consteval auto forRows() {
  if constexpr (M * Size < Bytes)
    return forRows<M, Bytes / 2>();
  else
    return multiplyShort<Bytes, (M * Size + Bytes - 1) / Bytes>;
}

/// Computes a product whose n and k are within a slice.
ACCEL_INLINE void multiplySlice(const Product<T> &P) {
  constexpr int Rows = Machine.Bytes / Size;
  // When shapes vary, a few branches are predicted better than a table.
  if (P.M > Rows) {
    if (P.M > MaxHeight * Rows)
      return multiplyTall(P);
    return P.M > 2 * Rows ? multiplyShort<Machine.Bytes, MaxHeight>(P)
                          : multiplyShort<Machine.Bytes, 2>(P);
  }
  [&]<int... I>(std::integer_sequence<int, I...>) {
    using Short = void(const Product<T> &);
    static constexpr Short *OfRows[] = {forRows<I + 1>()...};
    OfRows[P.M - 1](P);
  }(std::make_integer_sequence<int, Rows>());
}

/// How many columns to finish before starting on the next, if those of C
/// overfill a set of the cache. With a short k, loads run so far ahead of
/// stores that a column would be evicted in between, and fetched twice.
static int64_t widthIfCrowded(const Product<T> &P) {
  // Each slice makes its own copy of A.
  int64_t ShortK = P.M > 1 && needsCopy<Machine.Bytes>(P) ? 3 : 8;
  if (P.Beta.Kind == Factor::Zero || P.K > ShortK)
    return Slice;
  int64_t Sets = CacheSets >> __builtin_ctzll(setsPerStep(P.AcrossC));
  int64_t Width = Sets * CacheWays;
  // Short columns take so few instructions that two slices run at once. But
  // they soon drift into another set, if the stride lets them.
  if (P.M * Size <= LineBytes / 2)
    Width = P.AcrossC % LineBytes ? Slice : Width / 2;
  return Width < Slice ? Width : Slice;
}

/// Cuts a product into slices of \p Width columns. All but the first along k
/// add to C.
[[gnu::noinline]] static void multiplySlices(const Product<T> &Whole,
                                             int64_t Width) {
  for (int64_t J = 0; J < Whole.N; J += Width) {
    Product<T> P = Whole;
    P.N = Whole.N - J < Width ? Whole.N - J : Width;
    P.B.Data += J * P.B.Across;
    P.C += J * P.AcrossC;
    for (int64_t Left = Whole.K; Left > 0; Left -= Slice) {
      P.K = Left < Slice ? Left : Slice;
      multiplySlice(P);
      P.A.Data += Slice * P.A.Across;
      P.B.Data += Slice * P.B.Down;
      P.Beta = {1, 0, Factor::One};
    }
  }
}

template <> void small::multiply<T, Target>(const Product<T> &P) {
  if (overfillsSet(P.AcrossC, P.N)) [[unlikely]]
    return multiplySlices(P, widthIfCrowded(P));
  if (((P.N - 1) | (P.K - 1)) >= Slice) [[unlikely]]
    return multiplySlices(P, Slice);
  multiplySlice(P);
}
