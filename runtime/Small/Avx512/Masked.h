//===- Masked.h - AVX-512's operations on the first lanes of a vector -----===//
//
// A lane that is masked off touches no memory and raises no floating-point
// exception. So a ragged edge costs no more than a whole vector.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_SMALL_AVX512_MASKED_H
#define ACCEL_SMALL_AVX512_MASKED_H

#include "Small/Vector.h"

#include <immintrin.h>

namespace accel::small::avx512 {

inline constexpr int FullBytes = 64;

template <class V>
using Mask = std::conditional_t<LanesOf<V> == 16, __mmask16, __mmask8>;

constexpr unsigned firstLanes(int64_t Count) { return (1U << Count) - 1; }

// loadFirst and timesFirst clear the other lanes, and the rest leave them.
// The arithmetic is in assembly, since Clang 19 may compute the other lanes
// too.
#define ACCEL_MASKED(Real, Bytes, Prefix, Suffix)                              \
  ACCEL_INLINE void loadFirst(VectorOf<Real, Bytes>::Is &To, const char *At,   \
                              Mask<VectorOf<Real, Bytes>::Is> Lanes) {         \
    To = Prefix##_maskz_loadu_##Suffix(Lanes, At);                             \
  }                                                                            \
  ACCEL_INLINE void storeFirst(char *At, VectorOf<Real, Bytes>::Is X,          \
                               Mask<decltype(X)> Lanes) {                      \
    Prefix##_mask_storeu_##Suffix(At, Lanes, X);                               \
  }                                                                            \
  ACCEL_INLINE void plusFirst(VectorOf<Real, Bytes>::Is &Sum, const char *At,  \
                              Mask<VectorOf<Real, Bytes>::Is> Lanes) {         \
    asm("vadd" #Suffix " %1, %0, %0%{%2%}"                                     \
        : "+v"(Sum)                                                            \
        : "m"(*reinterpret_cast<const char(*)[Bytes]>(At)), "Yk"(Lanes));      \
  }                                                                            \
  ACCEL_INLINE void timesFirst(VectorOf<Real, Bytes>::Is &X, Real Y,           \
                               Mask<VectorOf<Real, Bytes>::Is> Lanes) {        \
    asm("vmul" #Suffix " %1, %0, %0%{%2%}%{z%}"                                \
        : "+v"(X)                                                              \
        : "v"(Prefix##_set1_##Suffix(Y)), "Yk"(Lanes));                        \
  }                                                                            \
  ACCEL_INLINE void addFirst(VectorOf<Real, Bytes>::Is &Sum,                   \
                             VectorOf<Real, Bytes>::Is X, Real Y,              \
                             Mask<decltype(X)> Lanes) {                        \
    asm("vfmadd231" #Suffix " %2, %1, %0%{%3%}"                                \
        : "+v"(Sum)                                                            \
        : "v"(X), "v"(Prefix##_set1_##Suffix(Y)), "Yk"(Lanes));                \
  }
ACCEL_MASKED(float, 16, _mm, ps)
ACCEL_MASKED(float, 32, _mm256, ps)
ACCEL_MASKED(float, 64, _mm512, ps)
ACCEL_MASKED(double, 16, _mm, pd)
ACCEL_MASKED(double, 32, _mm256, pd)
ACCEL_MASKED(double, 64, _mm512, pd)
#undef ACCEL_MASKED

/// The same, for a factor in memory that has no other use. GCC would broadcast
/// it in an instruction of its own.
template <class V, class Real>
ACCEL_INLINE void addFirstOnce(V &Sum, V X, const Real &Y, Mask<V> Lanes) {
  if constexpr (sizeof(Real) == 8)
    asm("vfmadd231pd %2%{1to%c4%}, %1, %0%{%3%}"
        : "+v"(Sum)
        : "v"(X), "m"(Y), "Yk"(Lanes), "i"(LanesOf<V>));
  else
    asm("vfmadd231ps %2%{1to%c4%}, %1, %0%{%3%}"
        : "+v"(Sum)
        : "v"(X), "m"(Y), "Yk"(Lanes), "i"(LanesOf<V>));
}

/// Calls `Use(I)` for each index below \p Count, without a loop.
template <int Count, class Function> ACCEL_INLINE void unroll(Function Use) {
  ACCEL_UNROLL
  for (int I = 0; I < Count; ++I)
    Use(I);
}

/// \p Count columns or rows. Every four take one register, given x86's scaled
/// indices.
template <int Count> class Lines {
public:
  Lines(const char *First, int64_t Stride) : Once(Stride), Thrice(3 * Stride) {
    unroll<Groups>([&](int I) { Starts[I] = First + 4 * I * Stride; });
    if constexpr (Count > 3)
      conceal(Thrice);
  }

  const char *operator[](int I) const {
    return Starts[I / 4] + (I % 4 == 3 ? Thrice : I % 4 * Once);
  }
  void advance(int64_t Bytes) {
    unroll<Groups>([&](int I) { conceal(Starts[I] += Bytes); });
    if constexpr (Count > 2)
      conceal(Once);
  }

private:
  static constexpr int Groups = (Count + 3) / 4;
  const char *Starts[Groups];
  int64_t Once, Thrice;
};

/// The same for those that lie a constant \p Stride apart.
template <int64_t Stride> struct Neighbours {
  const char *operator[](int I) const { return Start + I * Stride; }
  void advance(int64_t Bytes) { conceal(Start += Bytes); }

  const char *Start;
};

} // namespace accel::small::avx512

#endif // ACCEL_SMALL_AVX512_MASKED_H
