//===- Registrations.cpp - The memory that accel has pinned ---------------===//
//
// A registration goes stale, without an error, when its addresses come to have
// other pages. Two things would do that:
//
// - Unmapping. A registration therefore either ends with its call, or is of a
//   block of the pinned heap, which asks before it unmaps one.
// - A fork. Before Linux 5.9, the parent's next write to a pinned page gives it
//   a copy. Since then, the child gets a copy of every pinned page at once. So
//   a fork waits for the transfers that are under way, and ends all
//   registrations. One that it could not end is not used after it.
//
//===----------------------------------------------------------------------===//

#include "Execution/Registrations.h"

#include "Execution/PooledDevice.h"
#include "Support/Caller.h"
#include "Support/Clock.h"
#include "Thunk/OwnProcess.h"

#include <future>
#include <thread>

using namespace accel;
using namespace std::chrono_literals;

static std::atomic<Registrations *> Instance;

/// Whether this thread has the lock, and whether it is between beginTransfers
/// and endTransfers.
static thread_local bool HasLock, IsTransferring;

Registrations::Registrations(std::unique_ptr<Registrar> Opened,
                             const abi::Heap *Heap, int64_t Cap,
                             DeviceHealth &Health, Statistics &Stats)
    : Driver(std::move(Opened)), Heap(Heap), Cap(Cap), Health(Health),
      Stats(Stats) {
  Instance = this;
  // Being newer than the driver's own handlers, the first runs before them.
  pthread_atfork([] { Instance.load()->beforeFork(); },
                 [] {
                   ++Instance.load()->Forks;
                   --Instance.load()->Forking;
                 },
                 nullptr);
  if (Heap)
    Heap->Attach(releaseForHeap, size_t(Cap));
}

void Registrations::runLocked(const std::function<void()> &Work) {
  if (!Health.mayCallDriver() || HasLock)
    return;
  const std::unique_lock Lock(Mutex, afterPatience());
  if (!Lock || !Health.mayCallDriver())
    return;
  HasLock = true;
  Health.cleanUp([&] {
    try {
      Work();
    } catch (const DeviceError &Error) {
      if (Error.Why != Reason::NoMemory)
        throw;
    }
  });
  HasLock = false;
}

void Registrations::drain() {
  if (!HasLock && Mutex.try_lock_until(afterPatience()))
    Mutex.unlock();
}

Registrations::Entry *Registrations::meeting(Range Bytes) {
  const auto Found = std::ranges::find_if(All, [&](const Entry &Each) {
    return !intersect(Each.Pages, Bytes).empty();
  });
  return Found == All.end() ? nullptr : &*Found;
}

bool Registrations::hasRoomFor(int64_t Bytes) const {
  for (const Entry &Each : All)
    Bytes += Each.Pages.size();
  return Bytes <= Cap;
}

Registrations::Entry *Registrations::add(Range Pages, bool IsLasting,
                                         std::string &Refusal) {
  // Nothing may fail between pinning and listing.
  std::list<Entry> New(1);
  New.front().Pages = Pages;
  New.front().IsLasting = IsLasting;
  New.front().Forks = Forks;
  if (std::optional<std::string> Why = Driver->pin(Pages)) {
    Refusal = std::move(*Why);
    return nullptr;
  }
  if (IsLasting)
    Heap->SetRegistered(Pages.Begin, true);
  Stats.BytesRegistered += Pages.size();
  All.splice(All.end(), New);
  return &All.back();
}

void Registrations::sweep(
    const std::function<bool(const Entry &)> &IsUnwanted) {
  for (auto Next = All.begin(); Next != All.end();) {
    const auto This = Next++;
    const Entry &Old = *This;
    if (Old.Users ||
        (Old.IsLasting && isCurrent(Old) && !(IsUnwanted && IsUnwanted(Old))))
      continue;
    // After a fault, the driver refuses, and the pages are of no more use to
    // it.
    Health.cleanUp([&] { Driver->unpin(Old.Pages); });
    if (Old.IsLasting)
      Heap->SetRegistered(Old.Pages.Begin, false);
    All.erase(This);
  }
}

bool Registrations::beginTransfers() {
  ++Transferring;
  IsTransferring = Forking == 0;
  if (!IsTransferring)
    --Transferring;
  return IsTransferring;
}

void Registrations::endTransfers() {
  IsTransferring = false;
  --Transferring;
}

void Registrations::beforeFork() {
  ++Forking;
  if (!Health.mayCallDriver())
    return;
  const NoCancellation Guard;
  // A call may itself be waiting for something that this thread holds.
  const auto Deadline = Clock::now() + 10min;
  while (Transferring > int(IsTransferring) && Clock::now() < Deadline)
    std::this_thread::sleep_for(200us);
  const CallerState Saved;
  locked([&] { sweep([](const Entry &) { return true; }); });
}

/// Waits a while for calls that are using the bytes.
bool Registrations::release(Range Bytes) {
  for (const auto Deadline = Clock::now() + 10s; Clock::now() < Deadline;) {
    bool IsReleased = !Health.mayCallDriver();
    locked([&] {
      sweep([&](const Entry &Old) {
        return !intersect(Old.Pages, Bytes).empty();
      });
      IsReleased = !meeting(Bytes);
    });
    if (IsReleased)
      return true;
    std::this_thread::sleep_for(200us);
  }
  return false;
}

/// The heap calls this from within malloc or free, on any thread. That may be
/// the driver's, or hold a lock that the driver needs. So another thread does
/// the work, and this one gives up on it if it takes too long.
bool Registrations::releaseForHeap(uintptr_t Begin, size_t Bytes) try {
  Registrations &Self = *Instance;
  if (!Self.Health.mayCallDriver())
    return true;
  if (HasLock)
    return false;
  const NoCancellation Guard;
  const CallerState Saved;
  std::packaged_task<bool()> Work([&Self, Begin, Bytes] {
    return Self.release({int64_t(Begin), int64_t(Begin + Bytes)});
  });
  std::future<bool> Done = Work.get_future();
  {
    const BlockedSignals ForProgram;
    std::thread(std::move(Work)).detach();
  }
  return Done.wait_until(afterPatience()) == std::future_status::ready &&
         Done.get();
} catch (const std::exception &) {
  return false;
}
