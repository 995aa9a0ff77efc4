//===- Heap.h - Linking the pinned heap into a program --------------------===//

#ifndef ACCEL_LINK_HEAP_H
#define ACCEL_LINK_HEAP_H

#include "Elf/Closure.h"
#include "Inputs/LinkLine.h"
#include "Inputs/Script.h"

namespace accel {

struct HeapPlan {
  /// What the program has to export, with the version that libraries ask for.
  std::vector<VersionedName> Exports;

  /// Whether \p Library defines one of those names, and is not the C library.
  bool standsBefore(const Module &Library) const;
};

/// Selects the symbols that planHeap looks at.
bool mattersToHeap(StringRef Name);

/// Plans --accel-pinned-heap from the plain link's result. An error says why
/// the option cannot take effect, and what to do. It has no side effects.
Expected<HeapPlan> planHeap(const LinkLine &Line, const Closure &Plain);

/// Whether \p Linked exports all that it must. With only some of the names, a
/// block could reach another allocator's free.
Error checkHeap(const Module &Linked);

} // namespace accel

#endif // ACCEL_LINK_HEAP_H
