//===- DevicePool.h - Finding and starting the process's devices ----------===//

#ifndef ACCEL_EXECUTION_DEVICEPOOL_H
#define ACCEL_EXECUTION_DEVICEPOOL_H

#include "Execution/DeviceHealth.h"
#include "Execution/PinnedMemory.h"
#include "Execution/PooledDevice.h"
#include "Execution/ProcessInfo.h"
#include "Policy/PlacementPolicy.h"

namespace accel {

/// Lists the devices when one is first wanted, and starts each when it is. A
/// function that takes MustWait may find another thread at the same work. It
/// then returns Reason::Busy, unless that is set or the options force offload.
class DevicePool {
public:
  DevicePool(const ProcessInfo &Here, DeviceHealth &Health, Statistics &Stats)
      : Here(Here), Health(Health), Stats(Stats) {}
  ~DevicePool();

  /// Until the survey, there is taken to be one middling device of the
  /// likeliest backend.
  std::vector<DeviceModel> models() const;
  const Backend &backend() const;
  bool isSurveyed() const { return Count > 0; }
  bool isAnyStarted() const;
  /// Whether there is a device for LAPACK, or would be but for some problem.
  bool isSolverExpected() const {
    return !Health.hasNoGpu() && backend().SolverName;
  }

  /// These two are for after the survey.
  PooledDevice &operator[](size_t Index) const { return *Devices[Index]; }
  Workers &threads() const { return *Threads; }

  FallbackReason survey(bool MustWait = false);
  /// A device that will not start becomes unusable, which is a failure only if
  /// it was the last.
  FallbackReason start(size_t Index, bool MustWait = false);
  /// Has \p Decide choose, and starts the devices that it chooses. What that
  /// finds out about them may change its mind.
  FallbackReason
  choose(const std::function<Decision(std::vector<DeviceModel>)> &Decide,
         std::unique_ptr<Decision> &Made, bool MustWait);
  bool mayWait(bool MustWait) const {
    return MustWait || Here.Opts.isForced() || Here.Opts.RequireDevice;
  }

  /// Loads the solver library of a device. Its absence costs one warning, and
  /// leaves the device to BLAS.
  FallbackReason startSolver(size_t Index);
  /// Notes an error of that library. After a few, it is not used.
  void distrustSolver(size_t Index);

  /// To be called after a vendor's library may have registered an exit handler.
  void watchForExit();
  /// Returns true the first time that it is told of \p Routine.
  bool noteRun(size_t Routine) { return !HasRun[Routine].exchange(true); }

  const ProcessInfo &Here;
  DeviceHealth &Health;
  Statistics &Stats;
  PinnedMemory Pins{Here, Health, Stats};

private:
  void findDevices();
  Profile ratesOf(const Profile &Nominal, int Sharers) const;
  auto all() const { return std::span(Devices.data(), Count); }

  std::timed_mutex Surveying;
  std::array<std::unique_ptr<PooledDevice>, MaxDevices> Devices;
  std::atomic<size_t> Count = 0;
  std::unique_ptr<Workers> Threads;
  std::array<std::atomic<bool>, Routines.size()> HasRun{};
  std::atomic<bool> WarnedOfSolver = false;
  Published<DeviceError> FirstError;
};

} // namespace accel

#endif // ACCEL_EXECUTION_DEVICEPOOL_H
