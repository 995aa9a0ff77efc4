//===- Vector.h - Vectors that never reach outside an operand -------------===//
//
// The kernels are written in the vector extension of GCC and Clang, so that one
// source serves every instruction set. No lane ever holds padding, which could
// raise a floating-point exception that the product itself does not. Fewer
// elements than fill the narrowest register are repeated until they do.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_SMALL_VECTOR_H
#define ACCEL_SMALL_VECTOR_H

#include "Small/Product.h"

#include <utility>

/// An array of vectors stays in registers only if each loop over it is unrolled
/// and each function that sees it is inlined.
#define ACCEL_UNROLL _Pragma("GCC unroll 16")
#define ACCEL_INLINE [[gnu::always_inline]] static inline
#define ACCEL_LAMBDA __attribute__((always_inline))

namespace accel::small {

/// The vector registers of an instruction set.
struct Registers {
  int Bytes, Count;
};

/// The narrowest register, and the part of a wider one within which shuffles
/// are cheap.
inline constexpr int BlockBytes = 16;

template <class Lane, int Bytes> struct VectorOf {
  using Is [[gnu::vector_size(Bytes)]] = Lane;
};

/// Holds \p Bytes of consecutive elements. Complex ones stay interleaved.
template <Type T, int Bytes>
using Vector =
    typename VectorOf<RealOf<T>, (Bytes < BlockBytes ? BlockBytes : Bytes)>::Is;

template <class V> inline constexpr int LanesOf = sizeof(V) / sizeof(V{}[0]);

/// Lane I of the result is lane `Pick(I)` of \p X followed by \p Y.
template <int Lanes, class V, class Function>
ACCEL_INLINE auto shuffle(V X, V Y, Function) {
  return [&]<int... I>(std::integer_sequence<int, I...>) {
    return __builtin_shufflevector(X, Y, Function{}(I)...);
  }(std::make_integer_sequence<int, Lanes>());
}

/// Subtracting zero changes no value, so compilers emit only the broadcast.
template <class V, class Lane> ACCEL_INLINE V splat(Lane X) { return X - V{}; }

template <Type T, int Bytes>
ACCEL_INLINE Vector<T, Bytes> load(const char *Address) {
  if constexpr (Bytes >= BlockBytes) {
    return read<Vector<T, Bytes>>(Address);
  } else {
    using Piece = std::conditional_t<Bytes == 8, double, float>;
    using Pieces = typename VectorOf<Piece, BlockBytes>::Is;
    return Vector<T, Bytes>(splat<Pieces>(read<Piece>(Address)));
  }
}

template <int Bytes, class V> ACCEL_INLINE void store(char *Address, V X) {
  if constexpr (Bytes >= BlockBytes) {
    __builtin_memcpy(Address, &X, Bytes);
  } else {
    using Piece = std::conditional_t<Bytes == 8, double, float>;
    using Pieces = typename VectorOf<Piece, BlockBytes>::Is;
    Piece First = Pieces(X)[0];
    __builtin_memcpy(Address, &First, Bytes);
  }
}

/// A constant whose lane I is `Value(I)`.
template <class V, class Function> static consteval V tabulate(Function Value) {
  using Lane = std::remove_cvref_t<decltype(V{}[0])>;
  return [&]<int... I>(std::integer_sequence<int, I...>) {
    return V{Lane(Value(I))...};
  }(std::make_integer_sequence<int, LanesOf<V>>());
}

/// Exchanges the real and imaginary parts.
template <class V> ACCEL_INLINE V swapParts(V X) {
  return shuffle<LanesOf<V>>(X, X, [](int I) { return I ^ 1; });
}

/// X times i, or times -i, is swapParts(X) times this.
template <class V> ACCEL_INLINE V signsOfI(bool Negative = false) {
  static constexpr V Signs[] = {
      tabulate<V>([](int I) { return I % 2 ? 1 : -1; }),
      tabulate<V>([](int I) { return I % 2 ? -1 : 1; })};
  return Signs[Negative];
}

/// Hides a value from the optimiser. GCC would otherwise give each row or
/// column a pointer of its own to advance, and run out of registers.
template <class Value> ACCEL_INLINE void conceal(Value &X) {
  asm("" : "+r"(X));
}

} // namespace accel::small

#endif // ACCEL_SMALL_VECTOR_H
