//===- Job.h - An offloaded call, as the devices share it -----------------===//

#ifndef ACCEL_EXECUTION_JOB_H
#define ACCEL_EXECUTION_JOB_H

#include "Policy/CostModel.h"
#include "Residency/CacheStager.h"
#include "Transfer/Pipeline.h"
#include "Transfer/StagedResult.h"

namespace accel {

/// One device's part of a job. It is up to date even if the device fails.
struct Subproblem {
  /// Among the process's devices.
  size_t Index;
  Call C;
  MatrixSet Keeps;
  Layout Where{};
  PerMatrix<CachedCopy *> Cached{};
  DevicePlan Plan{};
  size_t Committed = 0;
  bool HasDownloadedDirectly = false;
  Traffic Moved{};
  PerMatrix<Savings> Saved{};
};

struct Job {
  Job() = default;
  Job(const Call &C, const Placement &Where);

  /// Whether some tiles have reached the caller.
  bool hasWrittenOutput() const;

  /// Whether the device has overwritten values that the host would need to
  /// finish the call. A route allows that only if a fault ends the program.
  bool hasLostInput() const;

  /// Once tiles have reached the caller, has \p Host compute the others. It
  /// allocates nothing.
  void finishOn(const std::function<void(const Call &)> &Host) const;

  std::vector<Subproblem> Parts;
  /// Where a solver's result waits, once execute has found the memory.
  std::unique_ptr<StagedResult> Staged;
  /// Set if a solver has run, or been tried, and its result is of no use.
  FallbackReason Rejected;
  /// The device context that has a cached copy of the whole result, if one has.
  const void *Holder = nullptr;
  double Seconds = 0;
};

} // namespace accel

#endif // ACCEL_EXECUTION_JOB_H
