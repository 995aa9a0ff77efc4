//===- Pack.h - Copying a transposed A into columns -----------------------===//
//
// A tile loads columns of op(A) as vectors. If A is transposed, those are
// strided, so they are first copied to the stack. Shuffles are cheap only
// within a 16-byte block, so the loads put each block in its place, and square
// blocks are then transposed side by side.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_SMALL_PACK_H
#define ACCEL_SMALL_PACK_H

#include "Small/Vector.h"

namespace accel::small {

/// A vector of pieces of \p PieceBytes that lie \p Step bytes apart.
template <Type T, int Bytes, int PieceBytes>
ACCEL_INLINE Vector<T, Bytes> gather(const char *From, int64_t Step) {
  if constexpr (Bytes == PieceBytes) {
    return load<T, Bytes>(From);
  } else {
    constexpr int Half = Bytes / 2, HalfLanes = Half / sizeof(RealOf<T>);
    auto Low = gather<T, Half, PieceBytes>(From, Step);
    auto High =
        gather<T, Half, PieceBytes>(From + Half / PieceBytes * Step, Step);
    return shuffle<LanesOf<Vector<T, Bytes>>>(Low, High, [](int I) {
      return I % HalfLanes + I / HalfLanes % 2 * LanesOf<Vector<T, Half>>;
    });
  }
}

/// In each block, takes elements in turn from one half of \p X and of \p Y.
template <Type T, int Half, class V> ACCEL_INLINE V interleave(V X, V Y) {
  return shuffle<LanesOf<V>>(X, Y, [](int I) {
    constexpr int Parts = PartsOf<T>;
    constexpr int Block = BlockBytes / sizeof(RealOf<T>);
    int Element = I % Block / Parts;
    return Element % 2 * LanesOf<V> + I / Block * Block + Half * Block / 2 +
           Element / 2 * Parts + I % Parts;
  });
}

/// Transposes each square of elements that has one block of each row.
template <Type T, class V, int Side>
ACCEL_INLINE void transposeBlocks(V (&Rows)[Side]) {
  ACCEL_UNROLL
  for (int Round = 1; Round < Side; Round *= 2) {
    V Next[Side];
    ACCEL_UNROLL
    for (int I = 0; I < Side / 2; ++I) {
      Next[2 * I] = interleave<T, 0>(Rows[I], Rows[I + Side / 2]);
      Next[2 * I + 1] = interleave<T, 1>(Rows[I], Rows[I + Side / 2]);
    }
    ACCEL_UNROLL
    for (int I = 0; I < Side; ++I)
      Rows[I] = Next[I];
  }
}

/// Copies one vector's worth of rows of op(A), the first of which is at \p
/// From, to \p To as K vectors that lie \p Across bytes apart.
template <Type T, int Bytes>
ACCEL_INLINE void pack(const Product<T> &P, const char *From, char *To,
                       int64_t Across) {
  using V = Vector<T, Bytes>;
  constexpr int Size = ElementBytes<T>, Side = BlockBytes / Size;
  const int64_t K = P.K, Down = P.A.Down;
  const bool Conjugate = isComplex(T) && P.A.Conjugate;
  auto Put = [&](int64_t L, V Column) {
    if (Conjugate)
      Column *= signsOfI<V>(/*Negative=*/true);
    store<Bytes>(To + L * Across, Column);
  };

  int64_t L = 0;
  if constexpr (Bytes >= BlockBytes && Side > 1) {
    for (; L + Side <= K; L += Side) {
      V Rows[Side];
      ACCEL_UNROLL
      for (int I = 0; I < Side; ++I)
        Rows[I] = gather<T, Bytes, BlockBytes>(From + I * Down, Side * Down);
      transposeBlocks<T>(Rows);
      ACCEL_UNROLL
      for (int I = 0; I < Side; ++I)
        Put(L + I, Rows[I]);
      conceal(From += BlockBytes);
    }
  }
  for (; L < K; ++L) {
    Put(L, gather<T, Bytes, Size>(From, Down));
    conceal(From += Size);
  }
}

} // namespace accel::small

#endif // ACCEL_SMALL_PACK_H
