//===- Abi.h - What the pinned heap and the runtime agree on --------------===//
//
// The heap is linked into users' programs, which outlive releases. Nothing in
// this file may change. A new contract gets a new structure and a new name.
//
// The heap owns the blocks and the runtime owns their registrations. The one
// rule between them is that a registered block keeps its pages.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_HEAP_ABI_H
#define ACCEL_HEAP_ABI_H

#include <cstddef>
#include <cstdint>

#define ACCEL_HEAP_NAME "accel_heap_v1"

namespace accel::abi {

/// Whole pages.
struct HeapBlock {
  uintptr_t Begin;
  size_t Bytes;
};

/// Ends the registrations that meet a range. Returns false if it cannot do so
/// now. The heap holds no lock while it calls this.
using ReleasePages = bool(uintptr_t Begin, size_t Bytes);

struct Heap {
  /// The allocated block that has this address. It has no bytes if none does.
  HeapBlock (*Find)(uintptr_t Address);
  void (*SetRegistered)(uintptr_t Begin, bool IsRegistered);
  /// From now on, registered blocks are kept across free, for as long as all
  /// blocks together have at most \p Cap bytes.
  void (*Attach)(ReleasePages *Release, size_t Cap);
};

/// The function with the name above. It returns null if the heap will never
/// serve this process.
using GetHeap = const Heap *();

} // namespace accel::abi

#endif // ACCEL_HEAP_ABI_H
