//===- Shapes.h - Which products the small kernels take -------------------===//
//
// The kernels win by what they leave out: a BLAS spends tens of nanoseconds on
// entry and then packs both operands, which pays only once each element is
// used many times. The limits lie short of where that happens on one core, and
// short of where a threaded BLAS starts its threads, because the host may be a
// better library than the one that they were measured against: OpenBLAS on
// Zen 3, by utils/bench/small-gemm.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_SMALL_SHAPES_H
#define ACCEL_SMALL_SHAPES_H

#include "Blas/Routine.h"

namespace accel::small {

/// No side is longer. It is a power of two.
inline constexpr int64_t MaxSide = 256;

/// Whether the kernels take a column-major product whose C is \p M by \p N.
constexpr bool wins(Type T, bool TransA, bool TransB, int64_t M, int64_t N,
                    int64_t K) {
  // A size below one sets high bits too.
  uint64_t Sides = (uint64_t(M) - 1) | (uint64_t(N) - 1) | (uint64_t(K) - 1);
  if (Sides < 16) [[likely]]
    return true;
  if (Sides >= MaxSide)
    return false;
  // A transposed A is copied, which a few columns of B do not repay.
  if (TransA && N < 4 && M * (K + 2) > (T == Type::Z ? 160 : 320))
    return false;
  // The vectors run along m, and a host's can run along a transposed B.
  if (TransB && M < 4 && N * K > 512)
    return false;
  // Unpacked operands must stay in the first-level cache.
  if ((M * K + K * N + M * N) * sizeOf(T) > 32 * 1024)
    return false;
  // A complex element is four times the work, which repays packing sooner.
  if (isComplex(T))
    return M * N * sizeOf(T) <= 4096 && M * N * K <= 16 * 16 * 16;
  return M * N * K <= 32 * 32 * 32;
}

/// Whether an operand's stride keeps a call with the host, whatever its shape.
/// In a block of a matrix whose height is near a power of two, more columns may
/// fall into one set of the first-level cache than it has ways. Packing cures
/// that, which for all but the least blocks is worth the host's slow entry.
constexpr bool crowdsCache(Type T, bool IsOutput, uint64_t StrideInBytes,
                           uint64_t HeightInBytes, uint64_t Columns) {
  constexpr uint64_t LineBytes = 64, WayBytes = 4096, Ways = 8;
  if (StrideInBytes < 256) [[likely]]
    return false;
  uint64_t Bytes = HeightInBytes * Columns;
  uint64_t LeastInput = T == Type::Z ? 2048 : 3072;
  if (IsOutput ? Bytes <= 1536 && Columns <= 20 : Bytes <= LeastInput)
    return false;
  uint64_t Lines = ((StrideInBytes + LineBytes / 2) | WayBytes) / LineBytes;
  uint64_t SetsPerStep = Lines & -Lines;
  return Columns * SetsPerStep > Ways * WayBytes / LineBytes;
}

} // namespace accel::small

#endif // ACCEL_SMALL_SHAPES_H
