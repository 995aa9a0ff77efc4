//===- Blocks.h - The pinned heap's large blocks --------------------------===//
//
// This code is linked into users' programs. Like a thunk, it may use only what
// glibc 2.12 has, and has no constructor.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_HEAP_BLOCKS_H
#define ACCEL_HEAP_BLOCKS_H

#include "Heap/Abi.h"

#pragma GCC visibility push(hidden)

namespace accel::heap {

/// Smaller allocations are left to the allocator that was there.
inline constexpr size_t LeastBytes = 1 << 20;

/// Every block starts on a multiple of this.
inline constexpr uintptr_t LeastPage = 4096;

/// How many blocks start at addresses with each hash.
inline constexpr size_t HashCount = 16384;
extern uint16_t Starts[HashCount];

inline size_t hashOf(uintptr_t Address) {
  return Address * 0x9e3779b97f4a7c15 >> 50;
}

/// False for nearly every pointer that is not a block's, without a lock.
inline bool mayBeBlock(const void *Pointer) {
  const auto Address = reinterpret_cast<uintptr_t>(Pointer);
  return Address % LeastPage == 0 &&
         __atomic_load_n(&Starts[hashOf(Address)], __ATOMIC_RELAXED);
}

/// The most blocks that there have been at once.
extern size_t Used;

/// Returns null if the other allocator is to try. \p Alignment is a power of
/// two.
void *allocate(size_t Bytes, size_t Alignment, bool IsZeroed);
/// Returns false if \p Pointer is not a block.
bool release(void *Pointer);
/// Zero if \p Pointer is not a block.
size_t capacityOf(const void *Pointer);
/// Makes a block fit \p Bytes without copying it, or returns null.
void *resize(void *Pointer, size_t Bytes);

/// Unmaps the blocks that are kept for reuse. Returns whether there were any.
bool dropIdle();
/// Ends accel's registrations of a range, which the program is about to make
/// its own.
void surrender(const void *Begin, size_t Bytes);

/// Whether the runtime has started a device.
bool isAttached();
extern const abi::Heap Interface;

/// Whether the node seems to have a driver that can register memory.
bool hasDriver();

} // namespace accel::heap

#pragma GCC visibility pop

#endif // ACCEL_HEAP_BLOCKS_H
