//===- Product.h - What the entries ask of the kernels --------------------===//
//
// The entries are compiled for the baseline CPU, and the kernels once for each
// instruction set. This is all that they share. Every other function is static,
// so that no linker can put a copy with AVX instructions in place of one
// without.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_SMALL_PRODUCT_H
#define ACCEL_SMALL_PRODUCT_H

#include "Blas/Routine.h"

#include <type_traits>

#pragma GCC visibility push(hidden)

namespace accel::small {

enum class Isa : uint8_t { Avx2, Avx512, Neon };

template <Type T> using RealOf = std::conditional_t<isDouble(T), double, float>;
template <Type T> inline constexpr int64_t ElementBytes = sizeOf(T);
template <Type T> inline constexpr int PartsOf = isComplex(T) ? 2 : 1;

/// Zero and one are not only faster: they must not turn an infinity into a NaN.
enum class Factor : uint8_t { Zero, One, Other };

template <Type T> struct Scalar {
  RealOf<T> Re, Im;
  Factor Kind;
};

template <class Value> static Value read(const void *Address) {
  Value Result;
  __builtin_memcpy(static_cast<void *>(&Result), Address, sizeof(Result));
  return Result;
}

/// Compares bits, which is faster than comparing numbers that may be NaN.
template <Type T> static void readScalar(Scalar<T> &To, const char *Address) {
  using Real = RealOf<T>;
  using Bits = std::conditional_t<isDouble(T), uint64_t, uint32_t>;
  Bits Re = read<Bits>(Address), Im = 0;
  if constexpr (isComplex(T))
    Im = read<Bits>(Address + sizeof(Real));
  Factor Kind = Factor::Other;
  if (Re == __builtin_bit_cast(Bits, Real(1)) && Im << 1 == 0) [[likely]]
    Kind = Factor::One;
  else if ((Re | Im) << 1 == 0)
    Kind = Factor::Zero;
  To.Kind = Kind;
  __builtin_memcpy(&To.Re, &Re, sizeof(Re));
  if constexpr (isComplex(T))
    __builtin_memcpy(&To.Im, &Im, sizeof(Im));
}

template <Type T> static Scalar<T> scalarAt(const char *Address) {
  Scalar<T> Result{};
  readScalar(Result, Address);
  return Result;
}

/// op(A) or op(B). Element (i, j) is `i * Down + j * Across` bytes from Data,
/// and one of the two steps is the size of an element.
struct Input {
  const char *Data;
  int64_t Down, Across;
  bool Conjugate;
};

/// C = Alpha * A * B + Beta * C, where no size is zero, and C shares no element
/// with A or B.
template <Type T> struct Product {
  int64_t M, N, K;
  Input A, B;
  char *C;
  /// The bytes from one column of C to the next.
  int64_t AcrossC;
  Scalar<T> Alpha, Beta;
};

/// The most of n and of k that a kernel takes at a time. This bounds its stack.
inline constexpr int64_t Slice = 64;

/// Each specialisation is an archive member of its own.
template <Type T, Isa I> void multiply(const Product<T> &P);

} // namespace accel::small

#pragma GCC visibility pop

#endif // ACCEL_SMALL_PRODUCT_H
