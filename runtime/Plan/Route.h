//===- Route.h - How a call's bytes reach the device and come back --------===//
//
// Bytes are staged, which means that the host copies them through a slot,
// unless the route says otherwise. If the caller's own memory is pinned, the
// device can transfer them directly.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_PLAN_ROUTE_H
#define ACCEL_PLAN_ROUTE_H

#include "Model/Call.h"
#include "Model/Profile.h"

namespace accel {

struct Route {
  /// The matrices that are uploaded, and downloaded, directly.
  MatrixSet Uploads{}, Downloads{};
  /// Whether the device computes as if beta were zero, and the host adds that
  /// product to beta times C. C is then not uploaded.
  bool AddsProduct = false;
  /// Whether a factorisation's A goes straight to the caller, and not to
  /// staging. If so: whether its input is backed up even when the digest shows
  /// that only a fault could make the host need it again.
  bool FactorsInPlace = false, SurvivesFault = true;

  MatrixSet direct() const { return Uploads | Downloads; }

  /// The call that the device runs for \p C.
  Call onDevice(const Call &C) const;
  /// The host's seconds for copying the matrix \p Op of \p C once, to a slot
  /// and from one.
  double packSeconds(const Call &C, Operand Op, const Profile &Rates) const;
  double unpackSeconds(const Call &C, Operand Op, const Profile &Rates) const;
  /// \p Rates, with the mean rate of those copies as the rate of packing.
  Profile along(const Call &C, Profile Rates) const;
};

/// Whether a direct transfer would suit \p X, if it were pinned.
bool suitsDirectTransfer(const MatrixRef &X);

} // namespace accel

#endif // ACCEL_PLAN_ROUTE_H
