//===- DeviceHealth.h - Faults, and what the user is told of them ---------===//

#ifndef ACCEL_EXECUTION_DEVICEHEALTH_H
#define ACCEL_EXECUTION_DEVICEHEALTH_H

#include "Model/Options.h"
#include "Report/Statistics.h"

#include <functional>

namespace accel {

/// After a fault, a fork or the start of exit, all devices are given up for
/// good. A want of memory or of descriptors costs only the calls that meet it.
class DeviceHealth {
public:
  DeviceHealth(const Options &Opts, Statistics &Stats)
      : Opts(Opts), Stats(Stats) {}

  /// Why there will never again be a device, if that is so.
  FallbackReason loss() const {
    int Why = Loss;
    return Why < 0 ? FallbackReason() : Reason(Why);
  }
  /// Whether the last search has found that the node has no GPU at all.
  bool hasNoGpu() const { return HasNoGpu; }
  void noteDevicesFound();

  /// Runs \p Work, which may call a vendor, and turns its errors into a reason.
  template <class Function> FallbackReason guarded(const Function &Work) {
    return guard(std::cref(Work));
  }

  /// The same for work that is due even when the devices are lost.
  void cleanUp(const std::function<void()> &Work);
  /// It is false in a forked child and once exit has begun.
  bool mayCallDriver() const { return !IsForked && !HasDrained; }

  /// Tells the user of the first problem that leaves the devices usable, and of
  /// no later one.
  void complain(const DeviceError &Error);
  Reason complainOfHostMemory();
  /// For a host routine whose integer width the probe has not found.
  Reason complainOfWidth(size_t Routine);
  void announceLoss(const DeviceError &Error);
  /// Gives up the devices, since one has computed \p Op wrongly.
  void distrust(const Operation &Op);

  /// Returns true if the process is so short of resources that \p Error, from a
  /// start-up, is worth another try later. It then complains, unless
  /// \p IsQuiet.
  bool postpone(const DeviceError &Error, bool IsQuiet = false);
  /// Why no start-up is to be tried for now, if none is.
  FallbackReason postponement() const;

  /// Returns whether other threads' calls have yet to be waited for.
  bool beginExit();
  void afterForkInChild();

private:
  FallbackReason guard(const std::function<FallbackReason()> &Work);
  FallbackReason attempt(const std::function<FallbackReason()> &Work);
  void giveUp(const DeviceError &Error);

  const Options &Opts;
  Statistics &Stats;
  /// Set before any lock is first taken, so a child that sees it clear is safe.
  std::atomic<bool> Touched = false;
  /// Each is a Reason, or -1.
  std::atomic<int> Loss = -1, Postponed = -1;
  std::atomic<bool> HasNoGpu = false, HasDevices = false, HasDrained = false;
  std::atomic<bool> Warned = false, WarnedOfLoss = false;
  bool IsForked = false;
};

} // namespace accel

#endif // ACCEL_EXECUTION_DEVICEHEALTH_H
