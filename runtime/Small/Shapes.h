//===- Shapes.h - Which products the small kernels take -------------------===//
//
// The kernels win by what they leave out: a BLAS spends tens of nanoseconds on
// entry and then packs both operands, which pays only once each element is
// used many times. The limits lie short of where that happens on one core, and
// short of where OpenBLAS starts its threads. They were measured against that
// library on Zen 3 and Zen 5, by utils/bench/small-gemm.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_SMALL_SHAPES_H
#define ACCEL_SMALL_SHAPES_H

#include "Blas/Routine.h"

namespace accel::small {

/// No side is longer. It is a power of two.
inline constexpr int64_t MaxSide = 1024;

/// If no side is longer than this power of two, every shape wins.
constexpr uint64_t tinySide(Type T) { return isComplex(T) ? 16 : 32; }

/// A shorter stride, in bytes, cannot crowd the cache with so few columns.
inline constexpr uint64_t CompactStride = 1024;

/// The first-level cache.
inline constexpr int64_t CacheWays = 8, CacheSets = 64, LineBytes = 64;

/// The least stride, in bytes, that can crowd the cache. It is a power of two.
inline constexpr uint64_t LeastCrowdedStride = 256;

/// Is below a power of two if each side is from one up to that power. A side
/// below one sets high bits too.
constexpr uint64_t sidesOf(uint64_t M, uint64_t N, uint64_t K) {
  return (M - 1) | (N - 1) | (K - 1);
}

/// Whether the host needs so little time that the few nanoseconds of declining
/// it would show. The strides of such a product do not count against it.
constexpr bool isBrief(uint64_t M, uint64_t N, uint64_t K) {
  return M * N <= 192 && M * K <= 192 && K <= 24 && M * N * K <= 400;
}

/// No product that the kernels take has more multiplications. OpenBLAS starts
/// its threads just beyond that of the real types. A complex element is four
/// times the work, which repays packing sooner.
constexpr int64_t maxVolume(Type T) {
  if (isComplex(T))
    return (T == Type::Z ? 16 : 32) * 16 * 16;
  return 64 * 64 * 64;
}

/// Whether the kernels take a column-major product whose C is \p M by \p N.
constexpr bool wins(Type T, bool TransA, bool TransB, int64_t M, int64_t N,
                    int64_t K, bool HasAvx512) {
  uint64_t Sides = sidesOf(M, N, K);
  if (Sides < tinySide(T))
    return true;
  if (Sides >= (isComplex(T) ? 256 : MaxSide) || M * N * K > maxVolume(T))
    return false;
  // Unpacked operands must stay in the first-level cache, or in the second if
  // they are real and each element is used several times.
  const int64_t Bytes = (M * K + K * N + M * N) * sizeOf(T);
  const bool IsReused = !isComplex(T) && M >= 4 && N >= 4 && K >= 4;
  if (Bytes > (IsReused ? 256 : 32) * 1024)
    return false;
  // With AVX-512, a host has real kernels for a few long dot products, and for
  // many outer products, that are as fast as memory.
  if (HasAvx512 && !isComplex(T))
    return (M * N > 8 || K <= 256) && !(TransB && K < 4 && N > 32);
  // A transposed A is copied, which a few columns of B do not repay.
  if (TransA && N < 4 && (K > 128 || M * (K + 2) > (T == Type::Z ? 320 : 1024)))
    return false;
  // Copying double complex elements costs the most.
  if (TransA && T == Type::Z && M * N > 256 && M > 16)
    return false;
  // The vectors run along m, and a host's can run along a transposed B.
  return !(TransB && M < 4 && N * K > (isComplex(T) ? 768 : 2048));
}

/// The columns of a matrix start in one of every so many sets of the cache.
constexpr uint64_t setsPerStep(uint64_t StrideInBytes) {
  uint64_t Lines = (StrideInBytes + LineBytes / 2) / LineBytes | CacheSets;
  return Lines & -Lines;
}

/// Whether more columns fall into one set than it has ways, as in a block of a
/// matrix whose height is near a power of two.
constexpr bool overfillsSet(uint64_t StrideInBytes, uint64_t Columns) {
  if (StrideInBytes < LeastCrowdedStride) [[likely]]
    return false;
  return Columns * setsPerStep(StrideInBytes) > CacheWays * CacheSets;
}

/// Whether an operand's stride keeps a call with the host, unless it is brief.
/// Packing cures a set that is too full, which for all but small blocks is
/// worth the host's slow entry.
constexpr bool crowdsCache(Type T, bool IsOutput, uint64_t StrideInBytes,
                           uint64_t HeightInBytes, uint64_t Columns) {
  if (!isComplex(T) && StrideInBytes < CompactStride)
    return false;
  uint64_t Bytes = HeightInBytes * Columns;
  bool IsZ = T == Type::Z;
  bool IsSmall = IsOutput ? Bytes <= (IsZ ? 1536 : 2304) && Columns <= 48
                          : Bytes <= (IsZ ? 2048 : 3072);
  return !IsSmall && overfillsSet(StrideInBytes, Columns);
}

/// A column-major call.
struct CallShape {
  Type Element;
  bool TransA, TransB;
  int64_t M, N, K, LdA, LdB, LdC;
};

/// Whether the kernels take a call, provided that it is valid and that no input
/// overlaps C.
constexpr bool takes(const CallShape &S, bool HasAvx512) {
  auto Crowds = [&](bool IsOutput, int64_t Ld, bool Trans, int64_t Rows,
                    int64_t Columns) {
    return crowdsCache(S.Element, IsOutput, uint64_t(Ld) * sizeOf(S.Element),
                       (Trans ? Columns : Rows) * sizeOf(S.Element),
                       Trans ? Rows : Columns);
  };
  if (!wins(S.Element, S.TransA, S.TransB, S.M, S.N, S.K, HasAvx512))
    return false;
  // With AVX-512, a host has real kernels whose entry is quick too, and which
  // go through C a few columns at a time.
  if (HasAvx512 && !isComplex(S.Element) && S.N > 32) {
    const uint64_t AcrossC = uint64_t(S.LdC) * sizeOf(S.Element);
    if (AcrossC >= CompactStride && overfillsSet(AcrossC, S.N))
      return false;
  }
  const bool IsReadOften = isComplex(S.Element) || S.TransA || S.N > 2;
  return isBrief(S.M, S.N, S.K) ||
         !(Crowds(true, S.LdC, false, S.M, S.N) ||
           (IsReadOften && Crowds(false, S.LdA, S.TransA, S.M, S.K)) ||
           Crowds(false, S.LdB, S.TransB, S.K, S.N));
}

} // namespace accel::small

#endif // ACCEL_SMALL_SHAPES_H
