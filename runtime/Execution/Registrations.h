//===- Registrations.h - The memory that accel has pinned -----------------===//

#ifndef ACCEL_EXECUTION_REGISTRATIONS_H
#define ACCEL_EXECUTION_REGISTRATIONS_H

#include "Device/Registrar.h"
#include "Execution/DeviceHealth.h"
#include "Heap/Abi.h"

#include <list>
#include <mutex>

namespace accel {

/// A process has one list of them, since its devices share them. It is never
/// destroyed. Its lock also guards the registrar.
class Registrations {
public:
  struct Entry {
    Range Pages;
    /// Whether it is a block of the pinned heap, and stays when it has no user.
    bool IsLasting;
    /// How many forks had been seen when it was made.
    uint64_t Forks;
    /// The calls that are transferring it.
    std::atomic<int> Users = 0;
  };

  /// \p Heap may be null.
  Registrations(std::unique_ptr<Registrar> Opened, const abi::Heap *Heap,
                int64_t Cap, DeviceHealth &Health, Statistics &Stats);

  /// Runs \p Work with the lock, on an ample stack, unless the driver may no
  /// longer be called. A shortage of memory abandons the work, and any other
  /// error of the driver's loses the devices. This throws nothing.
  void locked(const auto &Work) { runLocked(std::cref(Work)); }

  /// Waits until no other thread is doing such work.
  void drain();

  // These are for such work.
  Registrar &driver() const { return *Driver; }
  /// The first that has any of \p Bytes, or null.
  Entry *meeting(Range Bytes);
  bool isCurrent(const Entry &Old) const { return Old.Forks == Forks; }
  /// Makes it one that is not current.
  void spoil(Entry &Stale) const { Stale.Forks = Forks - 1; }
  int64_t cap() const { return Cap; }
  bool hasRoomFor(int64_t Bytes) const;
  /// Returns null, and sets \p Refusal, if the driver refuses.
  Entry *add(Range Pages, bool IsLasting, std::string &Refusal);
  /// Ends those without a user that \p IsUnwanted selects, and those that are
  /// not lasting or not current.
  void sweep(const std::function<bool(const Entry &)> &IsUnwanted = {});

  /// A call brackets its direct transfers with these. The first returns false,
  /// and needs no second, while another thread is forking.
  bool beginTransfers();
  void endTransfers();

private:
  void runLocked(const std::function<void()> &Work);
  static bool releaseForHeap(uintptr_t Begin, size_t Bytes);
  bool release(Range Bytes);
  void beforeFork();

  const std::unique_ptr<Registrar> Driver;
  const abi::Heap *const Heap;
  const int64_t Cap;
  DeviceHealth &Health;
  Statistics &Stats;

  std::timed_mutex Mutex;
  std::list<Entry> All;
  std::atomic<uint64_t> Forks = 0;
  std::atomic<int> Forking = 0, Transferring = 0;
};

} // namespace accel

#endif // ACCEL_EXECUTION_REGISTRATIONS_H
