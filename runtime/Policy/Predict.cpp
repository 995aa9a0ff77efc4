//===- Predict.cpp - What offload would gain for a measured process -------===//
//
// The runtime's own policy places each shape, on a host that is as fast as the
// report found it. A report does not have the order of calls, so the rule for
// starting a device is applied to their sum.
//
// A call of LAPACK that is offloaded takes the calls inside it along, so these
// gain nothing of their own.
//
//===----------------------------------------------------------------------===//

#include "Policy/Predict.h"

#include "Device/Backends.h"
#include "Policy/PlacementPolicy.h"
#include "Policy/Screen.h"

#include <cmath>

using namespace accel;

namespace {

/// Calls that would be offloaded. A batch is one call here.
struct Offloaded {
  const TimedCalls *Of;
  /// The part of those calls that is meant.
  double Share;
  /// For each call.
  double Gain, OnDevice;
  /// Those of one call's operands that would be pinned.
  double PinnedBytes;

  double calls() const {
    return Share * Of->Calls / double(Of->Shape.Within.Members);
  }
};

} // namespace

/// The means are taken to come from some calls that find their operands again,
/// and others that find none. Returns the share of the first, and their past.
static std::pair<double, Reuses> reuseOf(const TimedCalls &Each) {
  const double Share = std::ranges::max(Each.Unchanged);
  Reuses Past;
  if (Share <= 0)
    return {0, Past};
  for (Operand Op : AllMatrices) {
    Past[Op].Seen = Past[Op].Unchanged = Each.Unchanged[Op] / Share;
    Past[Op].FeedsLater = 2 * Each.FeedsLater[Op] > Share;
    // An earlier result is on the device only if results are kept.
    Past[Op].KeptOn = !Past[Op].FeedsLater || isLapack(Each.Called->Kind);
  }
  // An operand is kept from the first call that finds it unchanged, and that
  // one still has to upload it. A lone call is taken to be one of a longer
  // series, whose shapes differ.
  return {std::max(Share - (Each.Calls > 1 ? 1 / Each.Calls : 0), 0.0), Past};
}

/// Adds those of \p Each that would gain, once the device has started.
static void place(const TimedCalls &Each, const DeviceModel &Dev, bool HasHeap,
                  std::vector<Offloaded> &All) {
  static const Options Defaults;
  static const PlacementPolicy Policy(Defaults, assumedHost(1),
                                      /*Learns=*/false);
  Call C = callOf(Each.Shape.operation(*Each.Called));
  for (Operand Op : AllMatrices)
    C[Op].Stride = C.Count > 1 && (Op == OpC || !Each.Shape.Within.Shares[Op]);
  const double Whole =
      Each.Seconds + (Each.Depth < MaxCallDepth ? Each.NestedSeconds : 0);
  const double OnHost = Whole / std::max(Each.Calls, 1.0) * double(C.Count);
  if (screenBySize(C, Defaults))
    return;
  const auto [Reusing, Found] = reuseOf(Each);
  for (auto [Share, Past] : {std::pair(Reusing, Found), {1 - Reusing, {}}}) {
    double PinnedBytes = 0;
    for (Operand Op : AllMatrices) {
      C[Op].Ld = C[Op].Form.Rows;
      if (!HasHeap || !suitsDirectTransfer(C[Op]))
        continue;
      Past[Op].Pages = Pinning::Pinned;
      PinnedBytes += C[Op].bytes();
    }
    if (const std::optional<double> OnDevice =
            Share > 0 ? Policy.settledSeconds(C, Dev, Past, OnHost)
                      : std::nullopt)
      All.push_back({&Each, Share, OnHost - *OnDevice, *OnDevice, PinnedBytes});
  }
}

/// Takes out of \p All the calls that would be gone with those around them.
static void dropNested(std::span<const TimedCalls> Workload,
                       std::vector<Offloaded> &All) {
  double Left = 1;
  for (uint64_t Depth = 0; Depth <= MaxCallDepth; ++Depth) {
    double Inside = 0, Gone = 0;
    for (const TimedCalls &Each : Workload)
      Inside += Each.Depth == Depth ? Each.NestedSeconds : 0;
    for (Offloaded &Part : All) {
      if (std::min<uint64_t>(Part.Of->Depth, MaxCallDepth) != Depth)
        continue;
      Gone += Part.Share * Part.Of->NestedSeconds;
      Part.Share *= Left;
    }
    Left *= Inside > 0 ? std::max(1 - Gone / Inside, 0.0) : 1;
  }
}

Prediction accel::predict(std::span<const TimedCalls> Workload,
                          const SavedProfile &Saved, int Cores, int Sharers,
                          bool HasHeap) {
  // The runtime leaves a fifth of what is free.
  const double Memory = 0.8 * Saved.DeviceMemory.value_or(1e18) / Sharers;
  const DeviceModel Dev{
      .Rates = asSeenBy(Saved.Device, Cores, Sharers, Saved.Threads),
      .Memory = int64_t(std::min(Memory, 1e18)),
      .Solver = SolverState::Loaded,
      .Limits = Backends.front()->Limits};
  std::vector<Offloaded> All;
  for (const TimedCalls &Each : Workload)
    place(Each, Dev, HasHeap, All);

  auto NeedsSolver = [](const Offloaded &Part) {
    return needsSolverLibrary(Part.Of->Called->Kind);
  };
  double BySolver = 0;
  for (const Offloaded &Part : All)
    BySolver += NeedsSolver(Part) ? Part.calls() * Part.Gain : 0;
  const bool LoadsSolver = BySolver >= SolverStartUpSeconds;
  if (!LoadsSolver)
    std::erase_if(All, NeedsSolver);
  // The largest call's arrays are taken to serve the others too.
  double PinnedBytes = 0;
  for (const Offloaded &Part : All)
    PinnedBytes = std::max(PinnedBytes, Part.PinnedBytes);
  const double StartUp = Saved.StartUp +
                         (LoadsSolver ? SolverStartUpSeconds : 0) +
                         PinnedBytes / Dev.Rates.RegisterRate;
  dropNested(Workload, All);

  double Sum = 0, Squares = 0;
  for (const Offloaded &Part : All) {
    Sum += Part.calls() * Part.Gain;
    Squares += Part.calls() * Part.Gain * Part.Gain;
  }
  if (Sum < StartUp)
    return {};
  // The call that starts the device is the one whose gain, with the regret
  // before it, pays for that. It is taken to be a typical one.
  const double Typical = Squares / Sum;
  const double Regret = (std::ceil(StartUp / Typical) - 1) * Typical;
  Prediction Result{true, Sum - Regret - StartUp, 0, StartUp};
  for (const Offloaded &Part : All) {
    const double Calls = Part.calls() * (1 - Regret / Sum);
    Prediction::Gain &Own = Result.ByRoutine[Part.Of->Called - Routines.data()];
    Own.Calls += Calls * double(Part.Of->Shape.Within.Members);
    Own.Seconds += Calls * Part.Gain;
    Result.DeviceSeconds += Calls * Part.OnDevice;
  }
  return Result;
}
