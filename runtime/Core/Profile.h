//===- Profile.h - The rates of a machine ---------------------------------===//

#ifndef ACCEL_CORE_PROFILE_H
#define ACCEL_CORE_PROFILE_H

#include "Blas/Routine.h"

namespace accel {

/// Rates are per second, and latencies in seconds. The defaults are those of a
/// middling data-centre card, and stand in until the real one has been started.
struct Profile {
  double SingleFlops = 15e12;
  double DoubleFlops = 15e12;
  /// Bytes between pinned memory and the device, in each direction at once.
  double LinkRate = 25e9;
  double CopyLatency = 6e-6;
  double LaunchLatency = 8e-6;
  /// Bytes between the caller's memory and pinned memory, both ways together.
  double PackRate = 8e9;

  double flops(Type T) const { return isDouble(T) ? DoubleFlops : SingleFlops; }
};

} // namespace accel

#endif // ACCEL_CORE_PROFILE_H
