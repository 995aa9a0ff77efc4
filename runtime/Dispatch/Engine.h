//===- Engine.h - A started device and its pooled resources ---------------===//

#ifndef ACCEL_DISPATCH_ENGINE_H
#define ACCEL_DISPATCH_ENGINE_H

#include "Core/Statistics.h"
#include "Dispatch/TilePlan.h"
#include "Dispatch/Workers.h"

namespace accel {

/// The rate at which a process on \p Cpus is expected to pack.
double expectedPackRate(const cpu_set_t &Cpus);

/// Device memory and pinned memory grow to the largest call so far, and are
/// kept. One thread at a time may use an engine.
class Engine {
public:
  /// How far a call got. It is up to date when run() throws.
  struct Progress {
    TilePlan Plan;
    size_t Committed = 0;
  };

  Engine(std::unique_ptr<Device> Started, std::optional<MemoryCap> Limit);

  const Device::Description &description() const { return Dev->description(); }
  const Profile &rates() const { return Rates; }
  int64_t memoryCap() const { return Cap; }

  /// Returns false, with nothing done, if memory is short. Throws DeviceError.
  bool run(const Call &C, Progress &Done, Statistics &Stats);

private:
  std::optional<TilePlan> planAndReserve(const Call &C);
  bool reservePinned(int64_t Bytes);

  std::unique_ptr<Device> Dev;
  Workers Threads;
  Profile Rates;
  int64_t Cap;
  int64_t ArenaBytes = 0;
  std::byte *Pinned = nullptr;
  int64_t SlotBytes = 0;
};

} // namespace accel

#endif // ACCEL_DISPATCH_ENGINE_H
