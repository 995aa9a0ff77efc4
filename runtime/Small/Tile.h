//===- Tile.h - A block of C, summed in registers -------------------------===//
//
// A tile is a few vectors high and a few columns wide. Each step along k loads
// a column of A as vectors, and multiplies it by broadcast elements of B. So B
// may have any strides, and is never copied.
//
// If the height is not a whole number of vectors, the last vector overlaps the
// one before it. The rows that they share are computed twice, to the same bits,
// and all of C is read before any is written.
//
// A complex tile keeps two sums, of A times the real parts of B and of A times
// the imaginary parts, so that its loop has no shuffle. They are joined at the
// end, where conjugating B is only a choice of sign.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_SMALL_TILE_H
#define ACCEL_SMALL_TILE_H

#include "Small/Vector.h"

namespace accel::small {

/// The rows of A and C that one row of tiles covers. Offsets are in bytes.
struct Panel {
  const char *A;
  int64_t AcrossA;
  char *C;
  /// Where the last vector of a column starts.
  int64_t LastOfA, LastOfC;
};

/// Where vector \p I of a panel's column starts.
template <int Bytes, int Height>
ACCEL_INLINE int64_t offsetOf(int I, int64_t Last) {
  return Height > 1 && I + 1 == Height ? Last : I * Bytes;
}

template <Type T, class V> ACCEL_INLINE V times(V X, const Scalar<T> &S) {
  if constexpr (isComplex(T))
    return X * S.Re + swapParts(X) * (signsOfI<V>() * S.Im);
  else
    return X * S.Re;
}

/// Calls `Use(Sum, X, Y)` on each sum, with its factors from one column of A
/// and one row of B.
template <Type T, int Bytes, int Height, int Width, class V, class Function>
ACCEL_INLINE void outerProduct(V (&Sums)[PartsOf<T>][Width][Height],
                               const char *A, int64_t LastOfA, const char *B,
                               int64_t AcrossB, Function Use) {
  V Column[Height];
  ACCEL_UNROLL
  for (int I = 0; I < Height; ++I)
    Column[I] = load<T, Bytes>(A + offsetOf<Bytes, Height>(I, LastOfA));
  ACCEL_UNROLL
  for (int J = 0; J < Width; ++J) {
    ACCEL_UNROLL
    for (int Part = 0; Part < PartsOf<T>; ++Part) {
      auto Element =
          read<RealOf<T>>(B + J * AcrossB + Part * sizeof(RealOf<T>));
      ACCEL_UNROLL
      for (int I = 0; I < Height; ++I)
        Use(Sums[Part][J][I], Column[I], Element);
    }
  }
}

/// Calls `Use(Sum, I, J)` on each vector of a tile.
template <class V, int Width, int Height, class Function>
ACCEL_INLINE void forEach(V (&Sums)[Width][Height], Function Use) {
  ACCEL_UNROLL
  for (int J = 0; J < Width; ++J) {
    ACCEL_UNROLL
    for (int I = 0; I < Height; ++I)
      Use(Sums[J][I], I, J);
  }
}

/// Calls `Use(Sum, Address)` on each vector of the tile at column \p First, and
/// its place in C.
template <int Bytes, Type T, class V, int Width, int Height, class Function>
ACCEL_INLINE void forEachInC(V (&Sums)[Width][Height], const Product<T> &P,
                             const Panel &Rows, int64_t First, Function Use) {
  const int64_t AcrossC = P.AcrossC, LastOfC = Rows.LastOfC;
  char *C = Rows.C + First * AcrossC;
  ACCEL_UNROLL
  for (int J = 0; J < Width; ++J, C += AcrossC) {
    conceal(C);
    ACCEL_UNROLL
    for (int I = 0; I < Height; ++I)
      Use(Sums[J][I], C + offsetOf<Bytes, Height>(I, LastOfC));
  }
}

/// Turns the sums into Alpha * A * B + Beta * C.
template <int Bytes, Type T, class V, int Width, int Height>
ACCEL_INLINE void finish(V (&Sums)[PartsOf<T>][Width][Height],
                         const Product<T> &P, const Panel &Rows,
                         int64_t First) {
  if constexpr (isComplex(T)) {
    V Signs = signsOfI<V>(P.B.Conjugate);
    forEach(Sums[0], [&](V &Sum, int I, int J) ACCEL_LAMBDA {
      Sum += swapParts(Sums[1][J][I]) * Signs;
    });
  }
  if (P.Alpha.Kind != Factor::One) [[unlikely]]
    forEach(Sums[0], [&](V &Sum, int, int) { Sum = times(Sum, P.Alpha); });
  if (P.Beta.Kind == Factor::One) [[likely]]
    forEachInC<Bytes>(Sums[0], P, Rows, First,
                      [](V &Sum, char *At) { Sum += load<T, Bytes>(At); });
  else if (P.Beta.Kind == Factor::Other)
    forEachInC<Bytes>(Sums[0], P, Rows, First, [&](V &Sum, char *At) {
      Sum += times(load<T, Bytes>(At), P.Beta);
    });
}

/// Computes columns [\p First, \p End) of a panel, \p Width at a time. Each is
/// \p Height vectors of \p Bytes.
template <Type T, int Bytes, int Height, int Width>
[[gnu::flatten]] static void multiplyTiles(const Product<T> &P,
                                           const Panel &Rows, int64_t First,
                                           int64_t End) {
  using V = Vector<T, Bytes>;
  auto Add = [](V &Sum, V X, auto Y) { Sum += X * Y; };
  // For C += A * B, sums that start as C need nothing at the end. But a narrow
  // C may have just been written by the previous call, and would stall them.
  const bool StartsAsC = !isComplex(T) && Height * Width >= 12 && P.N >= 16 &&
                         P.Alpha.Kind == Factor::One &&
                         P.Beta.Kind == Factor::One;
  do {
    V Sums[PartsOf<T>][Width][Height];
    const char *A = Rows.A, *B = P.B.Data + First * P.B.Across;
    if (StartsAsC) {
      forEachInC<Bytes>(Sums[0], P, Rows, First,
                        [](V &Sum, char *At) { Sum = load<T, Bytes>(At); });
      outerProduct<T, Bytes>(Sums, A, Rows.LastOfA, B, P.B.Across, Add);
    } else {
      // Clearing the sums would take about as long as a step.
      outerProduct<T, Bytes>(Sums, A, Rows.LastOfA, B, P.B.Across,
                             [](V &Sum, V X, auto Y) { Sum = X * Y; });
    }
    for (int64_t Steps = P.K; --Steps;) {
      conceal(A += Rows.AcrossA);
      conceal(B += P.B.Down);
      outerProduct<T, Bytes>(Sums, A, Rows.LastOfA, B, P.B.Across, Add);
    }
    if (!StartsAsC)
      finish<Bytes>(Sums, P, Rows, First);
    forEachInC<Bytes>(Sums[0], P, Rows, First,
                      [](V &Sum, char *At) { store<Bytes>(At, Sum); });
  } while ((First += Width) < End);
}

} // namespace accel::small

#endif // ACCEL_SMALL_TILE_H
