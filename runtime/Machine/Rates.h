//===- Rates.h - Measuring a device and the host's copies -----------------===//

#ifndef ACCEL_MACHINE_RATES_H
#define ACCEL_MACHINE_RATES_H

#include "Device/Backend.h"
#include "Support/Workers.h"

namespace accel {

/// The least wall time of a few calls of \p Run, after one to warm up. A slow
/// function gets fewer.
double bestSeconds(const std::function<void()> &Run);

/// Measures the link, the kernels and pinning, by the device's own clock, with
/// matrices of order up to \p Largest. Throws DeviceError.
Profile measureDevice(const DeviceInfo &About, int64_t Largest);

/// \p Watch is told when the packing itself begins, and when it ends.
double measurePackRate(
    Workers &Threads,
    const std::function<void(bool Begins)> &Watch = [](bool) {});

/// Sets the rates of packing, adding and hashing.
void measureCopies(Workers &Threads, Profile &Rates);

} // namespace accel

#endif // ACCEL_MACHINE_RATES_H
