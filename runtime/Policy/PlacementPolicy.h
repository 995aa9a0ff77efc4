//===- PlacementPolicy.h - Choosing where a call runs ---------------------===//

#ifndef ACCEL_POLICY_PLACEMENTPOLICY_H
#define ACCEL_POLICY_PLACEMENTPOLICY_H

#include "Model/Options.h"
#include "Model/Reason.h"
#include "Policy/Calibration.h"
#include "Policy/CostModel.h"

namespace accel {

struct Decision {
  /// Set if the call stays on the host.
  FallbackReason Why;
  Placement Where;
  /// The model's seconds, before correction.
  double Predicted = 0;
  /// What the call would take if every investment had been made.
  double Attainable = 0;
  /// What it is expected to take beyond the best way without any investment.
  double Investment = 0;
  /// Whether it is the best way in the long run.
  bool IsBest = true;
  /// What it was made from.
  Reuses Known{};
};

/// It reads no clock and touches no device, so tests and simulations drive it
/// as the runtime does.
class PlacementPolicy {
public:
  /// Without \p Learns, decisions depend on nothing but the sequence of calls.
  PlacementPolicy(const Options &Opts, HostProfile Host, bool Learns)
      : Opts(Opts), Host(Host), Learns(Learns && !Opts.isForced()) {}

  /// Whether it is worth finding out what the past says about the operands.
  bool caresForReuse(const Call &C, std::span<const DeviceModel> Devices) const;

  /// One of \p Devices must be usable. With \p MustOffload, as with options
  /// that force it, the only question is how.
  Decision decide(const Call &C, std::vector<DeviceModel> Devices,
                  const Reuses &Past, bool MustOffload = false);

  /// What a call would take on \p Dev once every investment has been made, or
  /// nothing if it would stay on a host that takes \p OnHost.
  std::optional<double> settledSeconds(const Call &C, DeviceModel Dev,
                                       const Reuses &Past, double OnHost) const;

  /// The share of the time of a call that has gone as \p Taken, which it would
  /// save if its pageable operands were pinned already.
  double shareSavedByHeap(const Call &C, std::vector<DeviceModel> Devices,
                          Reuses Past, const Placement &Taken) const;

  /// Learns from a call that has run. \p Seconds leaves out starting a device,
  /// and is absent if the call was not timed.
  void settle(const Call &C, const Decision &Made,
              std::optional<double> Seconds);

private:
  struct Option {
    Placement Where;
    /// As the model has it, and corrected: this time, and once settled.
    double Predicted, Now, Settled;
    double StartUp;
  };

  std::vector<MatrixSet> waysToKeep(const Call &C, const Reuses &Past,
                                    bool Migrates) const;
  Option price(const Call &C, std::span<const DeviceModel> Devices,
               const Reuses &Past, const Placement &Where) const;
  std::vector<Option> routes(const Call &C,
                             std::span<const DeviceModel> Devices,
                             const Reuses &Past, Placement Where) const;
  std::vector<Option> options(const Call &C,
                              std::span<const DeviceModel> Devices,
                              const Reuses &Past) const;
  bool isHostWorthTiming(const Call &C, double OnDevice) const;

  const Options &Opts;
  const HostProfile Host;
  const bool Learns;
  Calibration OfHost, OfDevice;
  /// The seconds that investments not yet made would have saved so far.
  std::atomic<double> Regret = 0;
  /// The seconds that offloading has saved so far.
  std::atomic<double> Gained = 0;
};

} // namespace accel

#endif // ACCEL_POLICY_PLACEMENTPOLICY_H
