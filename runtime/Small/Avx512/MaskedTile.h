//===- MaskedTile.h - A block of a real C, summed in registers ------------===//
//
// There are two kinds of tile. In a column tile the vectors run along m: each
// step loads a column of A, whose last vector is masked, and multiplies it by
// broadcast elements of B. In a dot tile they run along k, and their lanes are
// added up at the end.
//
// A load has to wait for an earlier store within its vector, even if a mask
// leaves those bytes out. So a tile reads all of its C before it writes any,
// and first writes the column that the next tile's loads will meet.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_SMALL_AVX512_MASKEDTILE_H
#define ACCEL_SMALL_AVX512_MASKEDTILE_H

#include "Small/Avx512/Masked.h"
#include "Small/Dot.h"
#include "Small/Tile.h"

namespace accel::small::avx512 {

/// Computes the tile at \p C, from the rows at \p A and the columns at \p B.
/// \p Stride is A's, and \p Last has the lanes of a column's last vector.
template <Type T>
using Tile = void(const Product<T> &P, const char *A, int64_t Stride,
                  const char *B, char *C, unsigned Last);

/// Sets the first \p Count columns at \p C to Alpha * Sums + Beta * C.
template <Type T, class V, int Width, int Height>
ACCEL_INLINE void update(V (&Sums)[Width][Height], const Product<T> &P, char *C,
                         Mask<V> Last, int64_t Count = Width) {
  const int64_t AcrossC = P.AcrossC;
  auto Each = [&](auto Use) ACCEL_LAMBDA {
    char *Column = C + (Width - 1) * AcrossC;
    unroll<Width>([&](int FromEnd) ACCEL_LAMBDA {
      if (const int J = Width - 1 - FromEnd; J < Count)
        unroll<Height>([&](int I) ACCEL_LAMBDA {
          Use(Sums[J][I], Column + I * sizeof(V), I + 1 == Height);
        });
      conceal(Column -= AcrossC);
    });
  };
  if (P.Alpha.Kind != Factor::One) [[unlikely]]
    Each([&, Alpha = P.Alpha.Re](V &Sum, char *, bool IsLast) ACCEL_LAMBDA {
      if (IsLast)
        timesFirst(Sum, Alpha, Last);
      else
        Sum *= Alpha;
    });
  // Some CPUs have adders beside their multipliers.
  if (P.Beta.Kind == Factor::One) [[likely]]
    Each([&](V &Sum, char *At, bool IsLast) ACCEL_LAMBDA {
      if (IsLast)
        plusFirst(Sum, At, Last);
      else
        Sum += read<V>(At);
    });
  else if (P.Beta.Kind == Factor::Other)
    Each([&, Beta = P.Beta.Re](V &Sum, char *At, bool IsLast) ACCEL_LAMBDA {
      if (!IsLast) {
        Sum += read<V>(At) * Beta;
        return;
      }
      V Old;
      loadFirst(Old, At, Last);
      addFirst(Sum, Old, Beta, Last);
    });
  Each([&](V &Sum, char *At, bool IsLast) ACCEL_LAMBDA {
    if (IsLast)
      storeFirst(At, Sum, Last);
    else
      store<sizeof(V)>(At, Sum);
  });
}

/// A column tile of \p Height vectors of \p Bytes, by \p Width columns. One
/// step through B is a constant, which saves registers.
template <Type T, bool HasRowsOfB, int Bytes, int Height, int Width>
[[gnu::flatten]] static void columnTile(const Product<T> &P, const char *A,
                                        int64_t AcrossA, const char *B, char *C,
                                        unsigned LastLanes) {
  using V = Vector<T, Bytes>;
  using Sums = V[Width][Height];
  auto Last = Mask<V>(LastLanes);
  // GCC would otherwise keep it in a general register too.
  asm("" : "+Yk"(Last));
  const int64_t DownB = HasRowsOfB ? P.B.Down : ElementBytes<T>;
  auto Columns = [&] {
    if constexpr (HasRowsOfB)
      return Neighbours<ElementBytes<T>>{B};
    else
      return Lines<Width>(B, P.B.Across);
  }();
  auto Step = [&](Sums &Into) ACCEL_LAMBDA {
    V Column[Height];
    unroll<Height - 1>([&](int I) { Column[I] = read<V>(A + I * Bytes); });
    loadFirst(Column[Height - 1], A + (Height - 1) * Bytes, Last);
    unroll<Width>([&](int J) ACCEL_LAMBDA {
      if constexpr (Height == 1)
        return addFirstOnce(Into[J][0], Column[0],
                            *reinterpret_cast<const RealOf<T> *>(Columns[J]),
                            Last);
      const auto Element = read<RealOf<T>>(Columns[J]);
      unroll<Height - 1>([&](int I) { Into[J][I] += Column[I] * Element; });
      addFirst(Into[J][Height - 1], Column[Height - 1], Element, Last);
    });
    conceal(A += AcrossA);
    Columns.advance(DownB);
  };

  // Fewer than eight sums would each wait for the multiply-add before, so a
  // small tile keeps several sets of them.
  constexpr int Sets = Height * Width <= 2 ? 4 : (Height * Width <= 5 ? 2 : 1);
  Sums Main;
  forEach(Main, [](V &Sum, int, int) { Sum = V{}; });
  int64_t Left = P.K;
  if (Sets > 1 && Left > 10) [[unlikely]] {
    Sums More[Sets];
    unroll<Sets>([&](int S) ACCEL_LAMBDA {
      forEach(More[S], [](V &Sum, int, int) { Sum = V{}; });
    });
    for (; Left > Sets; Left -= Sets)
      unroll<Sets>([&](int S) ACCEL_LAMBDA { Step(More[S]); });
    forEach(Main, [&](V &Sum, int I, int J) ACCEL_LAMBDA {
      Sum = More[0][J][I];
      unroll<Sets - 1>([&](int S) { Sum += More[S + 1][J][I]; });
    });
  }
  do
    Step(Main);
  while (--Left);
  update(Main, P, C, Last);
}

inline constexpr int MaxDotRows = 4;

/// A dot tile of \p Rows by \p Width elements. The rows of A and the columns of
/// B are contiguous.
template <Type T, int Rows, int Width>
[[gnu::flatten]] static void dotTile(const Product<T> &P, const char *A,
                                     int64_t DownA, const char *B, char *C,
                                     unsigned) {
  using V = Vector<T, FullBytes>;
  // Four sums at a time are added up, and three rows count as four.
  constexpr int Tall = Rows == 3 ? 4 : Rows, Groups = (Tall * Width + 3) / 4;
  V Sums[Groups][4];
  forEach(Sums, [](V &Sum, int, int) { Sum = V{}; });
  Lines<Rows> OfA(A, DownA);
  Lines<Width> OfB(B, P.B.Across);
  auto Step = [&](auto Load) ACCEL_LAMBDA {
    V Row[Rows];
    unroll<Rows>([&](int I) ACCEL_LAMBDA { Load(Row[I], OfA[I]); });
    unroll<Width>([&](int J) ACCEL_LAMBDA {
      V Column;
      Load(Column, OfB[J]);
      // GCC would otherwise load it again for each row.
      asm("" : "+v"(Column));
      unroll<Rows>([&](int I) {
        Sums[(J * Tall + I) / 4][(J * Tall + I) % 4] += Row[I] * Column;
      });
    });
  };
  int64_t Left = P.K;
  for (; Left > LanesOf<V>; Left -= LanesOf<V>) {
    Step([](V &To, const char *At) { To = read<V>(At); });
    OfA.advance(FullBytes);
    OfB.advance(FullBytes);
  }
  Step([Last = Mask<V>(firstLanes(Left))](V &To, const char *At) {
    loadFirst(To, At, Last);
  });

  using Four = Vector<T, 4 * ElementBytes<T>>;
  Four Dots[Width][1];
  unroll<Width>([&](int J) ACCEL_LAMBDA {
    Four &Own = Dots[J][0];
    if (J * Tall % 4 == 0)
      Own = fold<4>(addAcross<4>(Sums[J * Tall / 4]));
    else
      Own = shuffle<4>(Dots[J - 1][0], Dots[J - 1][0],
                       [](int I) { return (I + Rows) % 4; });
  });
  update(Dots, P, C, firstLanes(Rows));
}

} // namespace accel::small::avx512

#endif // ACCEL_SMALL_AVX512_MASKEDTILE_H
