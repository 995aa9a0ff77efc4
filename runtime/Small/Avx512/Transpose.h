//===- Transpose.h - Turning rows into vectors of columns -----------------===//
//
// Squares of up to 32 bytes a side are transposed in registers, with one round
// of two-source shuffles for each bit of a lane's number. A full vector holds
// two such squares. Rows beyond the last repeat it, and columns beyond the last
// are masked off.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_SMALL_AVX512_TRANSPOSE_H
#define ACCEL_SMALL_AVX512_TRANSPOSE_H

#include "Small/Avx512/Masked.h"

namespace accel::small::avx512 {

/// Exchanges the bit \p Bit, and all higher ones, between the numbers of the
/// rows and those of the lanes.
template <int Bit, class V, int Side>
ACCEL_INLINE void exchangeBits(V (&Rows)[Side][1]) {
  if constexpr (Bit < Side) {
    unroll<Side>([&](int Row) ACCEL_LAMBDA {
      if (Row & Bit)
        return;
      const V X = Rows[Row][0], Y = Rows[Row + Bit][0];
      Rows[Row][0] = shuffle<LanesOf<V>>(
          X, Y, [](int I) { return I & Bit ? LanesOf<V> + I - Bit : I; });
      Rows[Row + Bit][0] = shuffle<LanesOf<V>>(
          X, Y, [](int I) { return I & Bit ? LanesOf<V> + I : I + Bit; });
    });
    exchangeBits<2 * Bit>(Rows);
  }
}

/// \p Low and \p High as one vector. GCC can take the second from memory only
/// if it is asked in this way.
template <class V, class Half> ACCEL_INLINE V join(Half Low, Half High) {
  return V(
      _mm512_insertf32x8(_mm512_castps256_ps512(__m256(Low)), __m256(High), 1));
}

/// Calls `Use(Columns, Left)` on each few of \p Length columns in turn, as
/// vectors of \p Bytes. Left counts them and all that follow.
template <Type T, int Bytes, class Rows, class Function>
ACCEL_INLINE void forEachSquare(Rows From, int64_t Length, Function Use) {
  using V = Vector<T, Bytes>;
  using Piece = Vector<T, (Bytes < 32 ? Bytes : 32)>;
  constexpr int Side = LanesOf<Piece>;
  auto Next = [&](auto Load) ACCEL_LAMBDA {
    V Columns[Side][1];
    unroll<Side>([&](int I) ACCEL_LAMBDA {
      if constexpr (Bytes == FullBytes)
        Columns[I][0] = join<V>(Load(From[I]), Load(From[I + Side]));
      else
        Columns[I][0] = Load(From[I]);
    });
    exchangeBits<1>(Columns);
    Use(Columns, Length);
  };
  for (; Length >= Side; Length -= Side) {
    Next([](const char *At) { return read<Piece>(At); });
    From.advance(sizeof(Piece));
  }
  if (Length)
    Next([Wanted = Mask<Piece>(firstLanes(Length))](const char *At) {
      Piece Some;
      loadFirst(Some, At, Wanted);
      return Some;
    });
}

/// \p Count rows, of which those beyond \p Rows repeat the last.
template <int Count> class RaggedLines {
public:
  RaggedLines(const char *First, int64_t Stride, int64_t Rows) : Start(First) {
    const int64_t Last = (Rows - 1) * Stride;
    unroll<Count>(
        [&](int I) { Offsets[I] = I * Stride < Last ? I * Stride : Last; });
  }

  const char *operator[](int I) const { return Start + Offsets[I]; }
  void advance(int64_t Bytes) { conceal(Start += Bytes); }

private:
  const char *Start;
  int64_t Offsets[Count];
};

/// Reads up to a vector's worth of \p Rows, which lie \p Stride bytes apart.
/// Writes their \p Length columns to \p To, \p Across bytes apart, and rubbish
/// up to the next multiple of eight.
template <Type T, int Bytes>
ACCEL_INLINE void transpose(const char *From, int64_t Stride, int64_t Rows,
                            int64_t Length, char *To, int64_t Across) {
  constexpr int Lanes = LanesOf<Vector<T, Bytes>>;
  auto Store = [&](auto &Columns, int64_t) ACCEL_LAMBDA {
    ACCEL_UNROLL
    for (auto &Column : Columns) {
      store<Bytes>(To, Column[0]);
      conceal(To += Across);
    }
  };
  if (Rows == Lanes)
    forEachSquare<T, Bytes>(Lines<Lanes>(From, Stride), Length, Store);
  else
    forEachSquare<T, Bytes>(RaggedLines<Lanes>(From, Stride, Rows), Length,
                            Store);
}

} // namespace accel::small::avx512

#endif // ACCEL_SMALL_AVX512_TRANSPOSE_H
