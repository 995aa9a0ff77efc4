//===- Stream.h - A short k, with A in registers --------------------------===//
//
// With only a few steps along k, a tile spends as long on starting and ending
// as on its sums. But then a whole panel of A fits in registers, already
// multiplied by alpha, and the columns of B and C can stream past it.
//
// Complex vectors are held twice, the second time multiplied by i for the
// imaginary parts of B, so that the loop has no shuffle.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_SMALL_STREAM_H
#define ACCEL_SMALL_STREAM_H

#include "Small/Tile.h"

namespace accel::small {

/// Computes a panel of \p Height vectors of \p Bytes, where k is \p Depth.
template <Type T, int Bytes, int Height, int Depth>
[[gnu::flatten]] static void streamColumns(const Product<T> &P,
                                           const Panel &Rows) {
  using V = Vector<T, Bytes>;
  V A[PartsOf<T>][Depth][Height];
  forEach(A[0], [&](V &X, int I, int L) {
    X = load<T, Bytes>(Rows.A + L * Rows.AcrossA +
                       offsetOf<Bytes, Height>(I, Rows.LastOfA));
  });
  if (P.Alpha.Kind != Factor::One) [[unlikely]]
    forEach(A[0], [&](V &X, int, int) { X = times(X, P.Alpha); });
  if constexpr (isComplex(T))
    forEach(A[1], [&](V &X, int I, int L) {
      X = swapParts(A[0][L][I]) * signsOfI<V>(P.B.Conjugate);
    });

  const int64_t DownB = P.B.Down, AcrossB = P.B.Across, AcrossC = P.AcrossC;
  const int64_t LastOfC = Rows.LastOfC;
  auto Run = [&](auto Start) ACCEL_LAMBDA {
    const char *B = P.B.Data;
    char *C = Rows.C;
    int64_t Left = P.N;
    do {
      V Sums[Height];
      ACCEL_UNROLL
      for (int L = 0; L < Depth; ++L) {
        ACCEL_UNROLL
        for (int Part = 0; Part < PartsOf<T>; ++Part) {
          auto Element =
              read<RealOf<T>>(B + L * DownB + Part * sizeof(RealOf<T>));
          ACCEL_UNROLL
          for (int I = 0; I < Height; ++I) {
            V Term = A[Part][L][I] * Element;
            Sums[I] =
                L || Part
                    ? Sums[I] + Term
                    : Start(Term, C + offsetOf<Bytes, Height>(I, LastOfC));
          }
        }
      }
      ACCEL_UNROLL
      for (int I = 0; I < Height; ++I)
        store<Bytes>(C + offsetOf<Bytes, Height>(I, LastOfC), Sums[I]);
      conceal(B += AcrossB);
      conceal(C += AcrossC);
    } while (--Left);
  };
  if (P.Beta.Kind == Factor::One) [[likely]]
    Run([](V Term, char *C) { return Term + load<T, Bytes>(C); });
  else if (P.Beta.Kind == Factor::Zero)
    Run([](V Term, char *) { return Term; });
  else
    Run([Beta = P.Beta](V Term, char *C) {
      return Term + times(load<T, Bytes>(C), Beta);
    });
}

} // namespace accel::small

#endif // ACCEL_SMALL_STREAM_H
