//===- Routing.h - Choosing the route of each operand ---------------------===//

#ifndef ACCEL_POLICY_ROUTING_H
#define ACCEL_POLICY_ROUTING_H

#include "Model/Options.h"
#include "Policy/CostModel.h"

namespace accel {

/// Sets the Via and Registers of a placement whose other members are set. It
/// has no side effects.
class Router {
public:
  Router(const Options &Opts, const Call &C,
         std::span<const DeviceModel> Devices, const Reuses &Past)
      : Opts(Opts), C(C), Devices(Devices), Past(Past) {}

  /// The fastest route for this one call.
  Placement forOneCall(Placement Where) const;
  /// The fastest once the operands' blocks of the pinned heap are registered.
  Placement withHeap(Placement Where) const;
  /// The fastest if just \p Pinned are pinned, and nothing is registered.
  Placement over(Placement Where, MatrixSet Pinned) const;

  /// The operands whose pages are in this state.
  MatrixSet whose(Pinning State) const;

private:
  Placement registering(Placement Where, MatrixSet More) const;
  MatrixSet crossingOften(const Placement &Where) const;
  double seconds(const Placement &Where) const {
    return deviceSeconds(C, Devices, Where, Past, /*IsSettled=*/true);
  }

  const Options &Opts;
  const Call &C;
  std::span<const DeviceModel> Devices;
  const Reuses &Past;
};

} // namespace accel

#endif // ACCEL_POLICY_ROUTING_H
