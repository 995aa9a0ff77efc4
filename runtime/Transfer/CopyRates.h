//===- CopyRates.h - A quick measurement of packing and pinning -----------===//

#ifndef ACCEL_TRANSFER_COPYRATES_H
#define ACCEL_TRANSFER_COPYRATES_H

#include "Device/Registrar.h"
#include "Support/Workers.h"

namespace accel {

/// These two take some milliseconds, on memory of their own, and return bytes a
/// second. The second returns zero, and sets \p Refusal, if the driver refuses.
double samplePackRate(Workers &Threads);
double sampleRegisterRate(Registrar &Driver, int64_t Bytes,
                          std::string &Refusal);

} // namespace accel

#endif // ACCEL_TRANSFER_COPYRATES_H
