//===- Staging.cpp - Host memory for a solver's result or backup ----------===//
//
// The kernel takes as long to find and clear fresh pages as the host takes to
// fill them. So the last large mapping is kept for the next call. It is marked
// with MADV_FREE, which lets the kernel take its pages back whenever the node
// or the job runs short.
//
//===----------------------------------------------------------------------===//

#include "Transfer/Staging.h"

#include "Support/HostMemory.h"
#include "Support/Rect.h"

#include <atomic>
#include <cstdlib>
#include <new>
#include <sys/mman.h>

using namespace accel;

constexpr int64_t HugePage = 2 << 20, LeastMapped = 32 << 20;

/// Linux has had it since 4.5, and old headers lack the name.
constexpr int AdviceFree = 8;

/// The staging of all of this process's calls that are under way. The system
/// counts a page only once it is touched, so its figure for free memory does
/// not show what other threads are about to use.
static std::atomic<int64_t> Promised;

namespace {

struct Mapping {
  std::byte *Memory;
  int64_t Bytes;
};

} // namespace

/// There is no lock, which a forked child might find held.
static std::atomic<Mapping *> Spare;

/// Puts \p New in the place of the spare mapping, and returns that if it has at
/// least \p Wanted bytes.
static Mapping exchangeSpare(Mapping *New, int64_t Wanted) {
  const Mapping *Old = Spare.exchange(New);
  const Mapping Found = Old ? *Old : Mapping{};
  delete Old;
  if (Found.Bytes >= Wanted)
    return Found;
  if (Found.Memory)
    munmap(Found.Memory, Found.Bytes);
  return {};
}

static Mapping mapFresh(int64_t Bytes) {
  Bytes = alignTo(Bytes, HugePage);
  void *Memory = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (Memory == MAP_FAILED)
    throw std::bad_alloc();
  madvise(Memory, Bytes, MADV_HUGEPAGE);
  return {static_cast<std::byte *>(Memory), Bytes};
}

Staging::Staging(int64_t Bytes, int Ranks) : Bytes(Bytes) {
  const int64_t Total = Promised += Bytes;
  try {
    if (Total >= LeastMapped && Total > spareHostBytes() / 10 * 9 / Ranks)
      throw std::bad_alloc();
    if (Bytes < LeastMapped) {
      Memory = static_cast<std::byte *>(std::malloc(Bytes));
      if (!Memory)
        throw std::bad_alloc();
      return;
    }
    Mapping Own = exchangeSpare(nullptr, Bytes);
    Own = Own.Memory ? Own : mapFresh(Bytes);
    Memory = Own.Memory;
    Mapped = Own.Bytes;
  } catch (const std::bad_alloc &) {
    Promised -= Bytes;
    throw;
  }
}

Staging::~Staging() {
  Promised -= Bytes;
  if (!Mapped) {
    std::free(Memory);
    return;
  }
  // The kernel cannot take back address space.
  const bool MayKeep =
      !isAddressSpaceLimited() && madvise(Memory, Mapped, AdviceFree) == 0;
  if (auto *Kept =
          MayKeep ? new (std::nothrow) Mapping{Memory, Mapped} : nullptr)
    exchangeSpare(Kept, INT64_MAX);
  else
    munmap(Memory, Mapped);
}
