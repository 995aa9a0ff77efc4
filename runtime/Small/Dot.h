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

/// Computes row \p Row of C. Along k there are \p Whole vectors and then the
/// last.
template <Type T, int Bytes>
ACCEL_INLINE void multiplyRow(const Product<T> &P, int64_t Row, int64_t Whole) {
  using Real = RealOf<T>;
  using V = Vector<T, Bytes>;
  constexpr int Size = ElementBytes<T>, Lanes = LanesOf<V>, Group = DotGroup<V>;
  const int64_t Last = P.K - Lanes, AcrossA = P.A.Across, AcrossB = P.B.Across;
  auto ClearRepeated = keepLast<V>(P.K - Whole * Lanes);

  const char *A = P.A.Data + Row * P.A.Down;
  V RowOfA[Slice / Lanes];
#pragma GCC unroll 3
  for (int64_t L = 0; L < Whole; ++L)
    RowOfA[L] = gather<T, Bytes, Size>(A + L * Lanes * AcrossA, AcrossA);
  V EndOfA = ClearRepeated(gather<T, Bytes, Size>(A + Last * AcrossA, AcrossA));

  const char *B = P.B.Data;
  auto NextDots = [&]() ACCEL_LAMBDA {
    const char *Columns[Group];
    V Sums[Group];
    ACCEL_UNROLL
    for (int J = 0; J < Group; ++J) {
      Columns[J] = B;
      Sums[J] = EndOfA * ClearRepeated(load<T, Bytes>(B + Last * Size));
      conceal(B += AcrossB);
    }
#pragma GCC unroll 3
    for (int64_t L = 0; L < Whole; ++L) {
      ACCEL_UNROLL
      for (int J = 0; J < Group; ++J)
        Sums[J] += RowOfA[L] * load<T, Bytes>(Columns[J] + L * Bytes);
    }
    return fold<Group>(addAcross<Group>(Sums));
  };

  char *C = P.C + Row * Size;
  auto Update = [&C, AcrossC = P.AcrossC, Alpha = P.Alpha,
                 Beta = P.Beta](auto Dots, int64_t First) ACCEL_LAMBDA {
    auto Each = [&](auto NewValue) ACCEL_LAMBDA {
      ACCEL_UNROLL
      for (int J = 0; J < Group; ++J)
        if (J >= First) {
          Real Value = NewValue(Dots[J]);
          __builtin_memcpy(C, &Value, Size);
          conceal(C += AcrossC);
        }
    };
    if (Alpha.Kind != Factor::One) [[unlikely]]
      Dots *= Alpha.Re;
    if (Beta.Kind == Factor::Zero)
      Each([](Real Dot) { return Dot; });
    else
      Each([&](Real Dot) { return Dot + Beta.Re * read<Real>(C); });
  };

  // Each group is written while the next is summed, since adding across lanes
  // takes long.
  auto Pending = NextDots();
  int64_t Left = P.N - Group, Repeated = 0;
  for (; Left > 0; Left -= Group) {
    if (Left < Group) [[unlikely]] {
      Repeated = Group - Left;
      B -= Repeated * AcrossB;
    }
    auto Dots = NextDots();
    Update(Pending, 0);
    Pending = Dots;
  }
  Update(Pending, Repeated);
}

/// Computes row \p Row of C. T is real, and a column of B is contiguous and
/// fills more than one vector.
template <Type T, int Bytes>
[[gnu::flatten, gnu::noinline]] static void multiplyRow(const Product<T> &P,
                                                        int64_t Row) {
  // With a constant count, a short row of A stays in registers.
  int64_t Whole = uint64_t(P.K - 1) / LanesOf<Vector<T, Bytes>>;
  if (Whole == 1)
    multiplyRow<T, Bytes>(P, Row, 1);
  else if (Whole == 2)
    multiplyRow<T, Bytes>(P, Row, 2);
  else if (Whole == 3)
    multiplyRow<T, Bytes>(P, Row, 3);
  else
    multiplyRow<T, Bytes>(P, Row, Whole);
}

} // namespace accel::small

#endif // ACCEL_SMALL_DOT_H
