//===- Shapes.h - Which products the small kernels take -------------------===//
//
// The kernels win by what they leave out: a BLAS spends tens of nanoseconds on
// entry and then packs both operands, which pays only once each element is
// used many times. The limits lie short of where that happens on one core, and
// short of where a threaded BLAS starts its threads, because the host may be a
// better library than the one that they were measured against.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_SMALL_SHAPES_H
#define ACCEL_SMALL_SHAPES_H

#include "Blas/Routine.h"

namespace accel::small {

/// No side is longer. This also bounds the stack that a kernel uses.
inline constexpr int64_t MaxSide = 64;

/// Whether the kernels take a column-major product whose C is \p M by \p N.
constexpr bool wins(Type T, [[maybe_unused]] bool TransA,
                    [[maybe_unused]] bool TransB, int64_t M, int64_t N,
                    int64_t K) {
  if (M < 1 || M > MaxSide || N < 1 || N > MaxSide || K < 1 || K > MaxSide)
    return false;
  return M * N * K <= (isComplex(T) ? 24 * 24 * 24 : 32 * 32 * 32);
}

} // namespace accel::small

#endif // ACCEL_SMALL_SHAPES_H
