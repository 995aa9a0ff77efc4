//===- Blocks.cpp - The pinned heap's large blocks ------------------------===//
//
// Each block is a mapping of its own, on huge pages. A block that is freed
// becomes idle, and serves the next allocation of about its size. If it is
// registered it stays so, which is the point: a program that allocates its work
// arrays at every step pins them once.
//
// Idle blocks are unmapped, the oldest first, to keep two limits. Those that
// are not registered have at most 64 MiB, which is what glibc would keep. Those
// that are stay only while all blocks together are within the runtime's cap.
//
//===----------------------------------------------------------------------===//

#include "Heap/Blocks.h"

#include "Thunk/Thunk.h"

#include <cstring>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

using namespace accel;
using namespace accel::heap;
using thunk::load;
using thunk::store;

constexpr size_t HugePage = 2 << 20, MaxUnregisteredIdle = 64 << 20;
/// Further allocations are left to the other allocator.
constexpr size_t MaxBlocks = 4096;
/// MADV_HUGEPAGE, which old headers lack.
constexpr int AdviceHuge = 14;

namespace {

struct Block {
  /// A Busy block is being moved or unmapped, by a thread that has no lock.
  enum Status : uint8_t { None, Live, Idle, Busy };

  uintptr_t Begin;
  size_t Bytes;
  uint64_t FreedAt;
  bool IsRegistered;
  Status State;

  void *address() const { return __builtin_bit_cast(void *, Begin); }
};

/// It holds a process's id, so a child that is forked while it is held finds it
/// free. An entry's state is written last, so the child finds every entry
/// whole.
class Lock {
public:
  Lock() {
    const auto Own = pid_t(syscall(SYS_getpid));
    while (__atomic_exchange_n(&Holder, Own, __ATOMIC_ACQUIRE) == Own)
      sched_yield();
  }
  ~Lock() { store(Holder, 0); }
  Lock(const Lock &) = delete;
  Lock &operator=(const Lock &) = delete;

private:
  static inline pid_t Holder;
};

} // namespace

uint16_t heap::Starts[HashCount];
static Block Table[MaxBlocks];
size_t heap::Used;
static uint64_t Frees;
static abi::ReleasePages *Release;
static size_t Cap;

/// The first entry in this state that \p Suits. The caller has the lock.
template <class Predicate>
static Block *findIf(Block::Status State, Predicate Suits) {
  for (Block *Each = Table; Each < Table + Used; ++Each)
    if (Each->State == State && Suits(*Each))
      return Each;
  return nullptr;
}

static Block *findLive(const void *Pointer) {
  return findIf(Block::Live,
                [&](const Block &B) { return B.address() == Pointer; });
}

static void countStart(uintptr_t Begin, int Change) {
  __atomic_fetch_add(&Starts[hashOf(Begin)], Change, __ATOMIC_RELAXED);
}

static size_t roundUp(size_t Bytes, size_t Multiple) {
  return (Bytes + Multiple - 1) / Multiple * Multiple;
}

static size_t wholePages(size_t Bytes) { return roundUp(Bytes, getpagesize()); }

/// Takes the idle block that has to go next, if there are to be \p Coming more
/// bytes. It is returned Busy.
static Block *takeSurplus(size_t Coming) {
  const Lock Held;
  size_t All = Coming, Unregistered = 0;
  Block *Oldest[2] = {};
  for (Block *Each = Table; Each < Table + Used; ++Each) {
    All += Each->State == Block::None ? 0 : Each->Bytes;
    if (Each->State != Block::Idle)
      continue;
    Unregistered += Each->IsRegistered ? 0 : Each->Bytes;
    Block *&Rival = Oldest[Each->IsRegistered];
    if (!Rival || Each->FreedAt < Rival->FreedAt)
      Rival = Each;
  }
  const bool IsOverCap = All > (Release ? Cap : SIZE_MAX / 4);
  Block *Surplus = nullptr;
  if (IsOverCap || Unregistered > MaxUnregisteredIdle)
    Surplus = Oldest[false];
  if (IsOverCap && !Surplus)
    Surplus = Oldest[true];
  if (Surplus)
    store(Surplus->State, Block::Busy);
  return Surplus;
}

/// Returns whether it has unmapped any.
static bool trim(size_t Coming) {
  for (bool HasTrimmed = false;; HasTrimmed = true) {
    Block *Old = takeSurplus(Coming);
    if (!Old)
      return HasTrimmed;
    if (load(Old->IsRegistered) && !load(Release)(Old->Begin, Old->Bytes)) {
      const Lock Held;
      store(Old->State, Block::Idle);
      return HasTrimmed;
    }
    munmap(Old->address(), Old->Bytes);
    const Lock Held;
    store(Old->State, Block::None);
    countStart(Old->Begin, -1);
  }
}

bool heap::dropIdle() { return trim(SIZE_MAX / 2); }

/// The best fit among the idle blocks, of which a registered one comes first.
static Block reuse(size_t Bytes, size_t Alignment) {
  const Lock Held;
  Block *Best = nullptr;
  for (Block *Each = Table; Each < Table + Used; ++Each) {
    if (Each->State != Block::Idle || Each->Bytes < Bytes ||
        Each->Bytes / 2 > Bytes || Each->Begin % Alignment)
      continue;
    if (!Best ||
        (Each->IsRegistered == Best->IsRegistered ? Each->Bytes < Best->Bytes
                                                  : Each->IsRegistered))
      Best = Each;
  }
  if (!Best)
    return {};
  store(Best->State, Block::Live);
  return *Best;
}

/// As with glibc, an array that is never touched takes no memory. But a
/// registered block has to keep its pages.
static void *clear(const Block &Old, size_t Bytes) {
  if (Old.IsRegistered || madvise(Old.address(), Old.Bytes, MADV_DONTNEED) != 0)
    memset(Old.address(), 0, Bytes);
  return Old.address();
}

/// Arrays that all began on a huge page would compete for the same sets of the
/// caches. So a block begins a varying number of pages before one.
static uintptr_t mapFresh(size_t Bytes, size_t Alignment) {
  constexpr unsigned Colours = 31;
  static unsigned Count;
  const size_t Lead = __atomic_fetch_add(&Count, 1, __ATOMIC_RELAXED) %
                      Colours * getpagesize() / Alignment * Alignment;
  const size_t Boundary = Alignment > HugePage ? Alignment : HugePage;
  void *Memory = mmap(nullptr, Bytes + Boundary, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (Memory == MAP_FAILED)
    return 0;
  const auto First = reinterpret_cast<uintptr_t>(Memory);
  const size_t Before = roundUp(First + Lead, Boundary) - Lead - First;
  char *Begin = static_cast<char *>(Memory) + Before;
  if (Before)
    munmap(Memory, Before);
  munmap(Begin + Bytes, Boundary - Before);
  madvise(Begin, Bytes, AdviceHuge);
  return First + Before;
}

static bool enter(uintptr_t Begin, size_t Bytes) {
  const Lock Held;
  Block *Own = findIf(Block::None, [](const Block &) { return true; });
  if (!Own && Used == MaxBlocks)
    return false;
  Own = Own ? Own : &Table[__atomic_fetch_add(&Used, 1, __ATOMIC_RELAXED)];
  *Own = {Begin, Bytes, 0, false, Block::None};
  countStart(Begin, 1);
  store(Own->State, Block::Live);
  return true;
}

void *heap::allocate(size_t Bytes, size_t Alignment, bool IsZeroed) {
  if (Bytes > SIZE_MAX / 8 || Alignment > SIZE_MAX / 8)
    return nullptr;
  if (const Block Old = reuse(Bytes, Alignment); Old.Bytes)
    return IsZeroed ? clear(Old, Bytes) : Old.address();
  Bytes = wholePages(Bytes);
  trim(Bytes);
  uintptr_t Begin = mapFresh(Bytes, Alignment);
  if (!Begin && dropIdle())
    Begin = mapFresh(Bytes, Alignment);
  void *New = __builtin_bit_cast(void *, Begin);
  if (!New || enter(Begin, Bytes))
    return New;
  munmap(New, Bytes);
  return nullptr;
}

size_t heap::capacityOf(const void *Pointer) {
  const Lock Held;
  const Block *Own = findLive(Pointer);
  return Own ? Own->Bytes : 0;
}

bool heap::release(void *Pointer) {
  const size_t Bytes = capacityOf(Pointer);
  if (!Bytes)
    return false;
  // glibc forgives a program that frees a block with its guard pages in place.
  mprotect(Pointer, Bytes, PROT_READ | PROT_WRITE);
  {
    const Lock Held;
    Block *Own = findLive(Pointer);
    if (!Own)
      return false;
    // One that can never be kept must not push the others out first.
    Own->FreedAt =
        !Own->IsRegistered && Bytes > MaxUnregisteredIdle ? 0 : ++Frees;
    store(Own->State, Block::Idle);
  }
  trim(0);
  return true;
}

void *heap::resize(void *Pointer, size_t Bytes) {
  if (Bytes < LeastBytes || Bytes > SIZE_MAX / 8)
    return nullptr;
  Bytes = wholePages(Bytes);
  Block *Own = nullptr;
  {
    const Lock Held;
    Own = findLive(Pointer);
    if (!Own)
      return nullptr;
    if (Own->IsRegistered)
      return Bytes <= Own->Bytes && Bytes >= Own->Bytes / 2 ? Pointer : nullptr;
    store(Own->State, Block::Busy);
  }
  trim(Bytes > Own->Bytes ? Bytes - Own->Bytes : 0);
  void *Moved = mremap(Pointer, Own->Bytes, Bytes, MREMAP_MAYMOVE);
  const Lock Held;
  if (Moved != MAP_FAILED) {
    countStart(reinterpret_cast<uintptr_t>(Moved), 1);
    countStart(Own->Begin, -1);
    Own->Begin = reinterpret_cast<uintptr_t>(Moved);
    Own->Bytes = Bytes;
  }
  store(Own->State, Block::Live);
  return Moved == MAP_FAILED ? nullptr : Moved;
}

void heap::surrender(const void *Begin, size_t Bytes) {
  const auto First = reinterpret_cast<uintptr_t>(Begin);
  {
    const Lock Held;
    if (!findIf(Block::Live, [&](const Block &B) {
          return B.IsRegistered && B.Begin < First + Bytes &&
                 First < B.Begin + B.Bytes;
        }))
      return;
  }
  load(Release)(First, Bytes);
}

bool heap::isAttached() { return load(Release) != nullptr; }

static abi::HeapBlock find(uintptr_t Address) {
  const Lock Held;
  const Block *Own = findIf(
      Block::Live, [&](const Block &B) { return Address - B.Begin < B.Bytes; });
  return Own ? abi::HeapBlock{Own->Begin, Own->Bytes} : abi::HeapBlock{};
}

static void setRegistered(uintptr_t Begin, bool IsRegistered) {
  const Lock Held;
  for (Block *Each = Table; Each < Table + Used; ++Each)
    if (Each->State != Block::None && Each->Begin == Begin)
      store(Each->IsRegistered, IsRegistered);
}

static void attach(abi::ReleasePages *Callback, size_t Bytes) {
  const Lock Held;
  Cap = Bytes;
  store(Release, Callback);
}

constinit const abi::Heap heap::Interface{find, setRegistered, attach};
