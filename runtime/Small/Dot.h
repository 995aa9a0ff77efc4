//===- Dot.h - One row of C, as dot products ------------------------------===//
//
// A row that is left over from whole vectors would cost a tile as much as a
// full vector of rows: 13 rows of doubles as much as 16. If the columns of B
// are contiguous, it is cheaper to run the vectors along k instead, and add up
// their lanes at the end.
//
// A ragged k ends in an overlapping vector. The lanes that it repeats are
// cleared in both factors, since zero times an infinity is not zero. A ragged n
// ends in an overlapping group of columns.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_SMALL_DOT_H
#define ACCEL_SMALL_DOT_H

#include "Small/Pack.h"

namespace accel::small {

/// How many dot products are summed together. N may not be less.
template <class V> inline constexpr int DotGroup = LanesOf<V> < 4 ? 2 : 4;

/// A function that clears all but the last \p Kept lanes of a vector.
template <class V> ACCEL_INLINE auto keepLast(int64_t Kept) {
  using Mask = decltype(V{} == V{});
  using Lane = std::remove_cvref_t<decltype(Mask{}[0])>;
  constexpr Mask FromEnd =
      tabulate<Mask>([](int I) { return LanesOf<V> - 1 - I; });
  return [Keep = FromEnd < Lane(Kept)](V X) { return V(Mask(X) & Keep); };
}

/// Adds up the lanes of each of \p Count vectors, as far as one vector allows:
/// lane I of the result is a part of sum `I % Count`.
template <int Count, class V> ACCEL_INLINE V addAcross(const V *Sums) {
  if constexpr (Count == 1) {
    return Sums[0];
  } else {
    constexpr int Half = Count / 2, Lanes = LanesOf<V>;
    V X = addAcross<Half>(Sums), Y = addAcross<Half>(Sums + Half);
    return shuffle<Lanes>(X, Y,
                          [](int I) { return I & Half ? I + Lanes : I; }) +
           shuffle<Lanes>(
               X, Y, [](int I) { return (I ^ Half) + (I & Half ? Lanes : 0); });
  }
}

/// Adds the halves of \p X until it has \p Lanes.
template <int Lanes, class V> ACCEL_INLINE auto fold(V X) {
  if constexpr (LanesOf<V> == Lanes) {
    return X;
  } else {
    constexpr int Half = LanesOf<V> / 2;
    return fold<Lanes>(shuffle<Half>(X, X, [](int I) { return I; }) +
                       shuffle<Half>(X, X, [](int I) { return I + Half; }));
  }
}

/// Writes the row at \p A times B to \p Dots. Along k there are \p Whole
/// vectors and then the last.
template <Type T, int Bytes>
ACCEL_INLINE void dotProducts(const Product<T> &P, const char *A, int64_t Whole,
                              RealOf<T> *Dots) {
  using V = Vector<T, Bytes>;
  constexpr int Size = ElementBytes<T>, Lanes = LanesOf<V>, Group = DotGroup<V>;
  const int64_t Last = P.K - Lanes, AcrossA = P.A.Across, AcrossB = P.B.Across;
  auto ClearRepeated = keepLast<V>(P.K - Whole * Lanes);

  V Row[Slice / Lanes];
#pragma GCC unroll 3
  for (int64_t L = 0; L < Whole; ++L)
    Row[L] = gather<T, Bytes, Size>(A + L * Lanes * AcrossA, AcrossA);
  V EndOfRow =
      ClearRepeated(gather<T, Bytes, Size>(A + Last * AcrossA, AcrossA));

  for (int64_t Next = 0, N = P.N; Next < N; Next += Group) {
    int64_t First = Next + Group < N ? Next : N - Group;
    const char *B = P.B.Data + First * AcrossB, *Columns[Group];
    V Sums[Group];
    ACCEL_UNROLL
    for (int J = 0; J < Group; ++J) {
      Columns[J] = B;
      Sums[J] = EndOfRow * ClearRepeated(load<T, Bytes>(B + Last * Size));
      conceal(B += AcrossB);
    }
#pragma GCC unroll 3
    for (int64_t L = 0; L < Whole; ++L) {
      ACCEL_UNROLL
      for (int J = 0; J < Group; ++J)
        Sums[J] += Row[L] * load<T, Bytes>(Columns[J] + L * Bytes);
    }
    store<Group * Size>(reinterpret_cast<char *>(Dots + First),
                        fold<Group>(addAcross<Group>(Sums)));
  }
}

/// Computes row \p Row of C. T is real, and a column of B is contiguous and
/// fills at least one vector.
template <Type T, int Bytes>
[[gnu::flatten, gnu::noinline]] static void multiplyRow(const Product<T> &P,
                                                        int64_t Row) {
  using Real = RealOf<T>;
  const char *A = P.A.Data + Row * P.A.Down;
  alignas(Bytes) Real Dots[Slice];
  // With a constant count, a short row of A stays in registers.
  int64_t Whole = uint64_t(P.K - 1) / LanesOf<Vector<T, Bytes>>;
  if (Whole == 1)
    dotProducts<T, Bytes>(P, A, 1, Dots);
  else if (Whole == 2)
    dotProducts<T, Bytes>(P, A, 2, Dots);
  else if (Whole == 3)
    dotProducts<T, Bytes>(P, A, 3, Dots);
  else
    dotProducts<T, Bytes>(P, A, Whole, Dots);

  // In a loop of its own, this does not wait for the long sums across lanes.
  auto Update = [&, N = P.N, AcrossC = P.AcrossC](auto NewValue) {
    char *C = P.C + Row * sizeof(Real);
#pragma GCC unroll 4
    for (int64_t J = 0; J < N; ++J, C += AcrossC) {
      Real Value = NewValue(Dots[J], C);
      __builtin_memcpy(C, &Value, sizeof(Real));
    }
  };
  Real Alpha = P.Alpha.Re, Beta = P.Beta.Re;
  if (P.Beta.Kind == Factor::Zero)
    Update([=](Real Dot, char *) { return Alpha * Dot; });
  else if (P.Beta.Kind == Factor::One)
    Update([=](Real Dot, char *C) { return Alpha * Dot + read<Real>(C); });
  else
    Update(
        [=](Real Dot, char *C) { return Alpha * Dot + Beta * read<Real>(C); });
}

} // namespace accel::small

#endif // ACCEL_SMALL_DOT_H
