//===- HostMemory.h - How much more memory a process can use --------------===//

#ifndef ACCEL_SUPPORT_HOSTMEMORY_H
#define ACCEL_SUPPORT_HOSTMEMORY_H

#include <cstdint>
#include <string>

namespace accel {

/// The bytes that the node, and every control group that the process is in, can
/// still give. An allocation beyond that would succeed, and get the job killed.
/// \p Root is where /proc and /sys are.
int64_t spareHostBytes(const std::string &Root = "");

int64_t pageBytes();
/// The bytes that the process has in memory now.
int64_t residentBytes();

/// Whether ulimit -v is set. This allocates nothing.
bool isAddressSpaceLimited();

/// The bytes that ulimit -v still allows the process to map.
int64_t spareAddressSpace();

} // namespace accel

#endif // ACCEL_SUPPORT_HOSTMEMORY_H
