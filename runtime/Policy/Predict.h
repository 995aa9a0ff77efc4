//===- Predict.h - What offload would gain for a measured process ---------===//

#ifndef ACCEL_POLICY_PREDICT_H
#define ACCEL_POLICY_PREDICT_H

#include "Model/CallShape.h"
#include "Model/SavedProfile.h"
#include "Policy/CostModel.h"

namespace accel {

/// Calls of one shape that ran on the host.
struct TimedCalls {
  const Routine *Called;
  CallShape Shape;
  double Calls, Seconds;
  /// How many caught calls of LAPACK enclose them, and the time in the caught
  /// calls that they enclose.
  uint64_t Depth = 0;
  double NestedSeconds = 0;
  /// The means over the calls of what Reuse has under these names.
  PerMatrix<double> Unchanged{}, FeedsLater{};
};

struct Prediction {
  struct Gain {
    double Calls = 0, Seconds = 0;
  };

  bool StartsDevice = false;
  /// With start-up taken off.
  double Seconds = 0;
  /// What the offloaded calls would take.
  double DeviceSeconds = 0;
  /// What has been taken off for start-up.
  double StartUp = 0;
  /// Without start-up, by the index in the table of routines.
  std::array<Gain, Routines.size()> ByRoutine{};
};

/// For a process that has \p Cores, and is one of \p Sharers on the device of
/// \p Saved. With \p HasHeap, its arrays are in the pinned heap.
Prediction predict(std::span<const TimedCalls> Workload,
                   const SavedProfile &Saved, int Cores, int Sharers,
                   bool HasHeap = false);

} // namespace accel

#endif // ACCEL_POLICY_PREDICT_H
