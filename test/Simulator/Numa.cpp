//===- Numa.cpp - The simulated libnuma.so.1 ------------------------------===//
//
// It is in a folder of its own, since MPI and others load the real one.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Machine.h"

#include <cerrno>

using namespace accel::sim;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" long move_pages(int, unsigned long Count, void **Pages,
                           const int *Nodes, int *Status, int) {
  if (Nodes && migration() == Migration::Forbidden)
    return errno = EPERM, -1;
  return Machine::get().movePages(Count, Pages, Nodes, Status)
             ? 0
             : (errno = ENODEV, -1);
}
