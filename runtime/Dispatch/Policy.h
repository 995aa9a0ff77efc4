//===- Policy.h - Host or device ------------------------------------------===//
//
// These functions have no side effects and read no clock.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_DISPATCH_POLICY_H
#define ACCEL_DISPATCH_POLICY_H

#include "Core/Call.h"
#include "Core/Options.h"
#include "Core/Profile.h"
#include "Core/Reason.h"

namespace accel {

/// What loading cuBLAS, making a context and pinning memory are taken to cost.
inline constexpr double StartUpSeconds = 1.0;

/// The size below which a thunk need not bring a routine's calls here.
uint64_t sizeLimit(const Options &Opts, size_t Routine);

/// Applies the options and the rules that hold on every machine. \p C is absent
/// if the arguments are invalid.
Refusal screen(const std::optional<Call> &C, size_t Routine,
               const Options &Opts);

/// What is known of this process's host and device.
struct Outlook {
  /// The host's rate, in units of hostWork a second.
  double HostRate;
  Profile Rates;
  int64_t DeviceMemory = INT64_MAX;
  /// The start-up cost, less the savings that have been forgone so far.
  double UnpaidStartUp = 0;
};

/// A call's flops, plus its memory traffic at the flops that the time would
/// buy.
double hostWork(const Operation &Op);

/// The rate to expect of a host that has not been timed: that of a tuned BLAS
/// on every core. To overrate the host can forgo a gain, but never cause a
/// loss.
double assumedHostRate(Type Element, int Cores);

/// The predicted seconds of \p Op on the device, copies included.
double deviceSeconds(const Operation &Op, const Outlook &Known);

/// Refuses a call unless offloading it is predicted to shorten the run.
Refusal weigh(const Operation &Op, const Outlook &Known);

} // namespace accel

#endif // ACCEL_DISPATCH_POLICY_H
