//===- PageCheck.h - Whether a registration still has a matrix's pages ----===//

#ifndef ACCEL_TRANSFER_PAGECHECK_H
#define ACCEL_TRANSFER_PAGECHECK_H

#include "Device/Registrar.h"

namespace accel {

/// Whether a device finds at the addresses of the pinned matrix \p X what the
/// host does, as far as a sample shows. If \p X is only written, this writes
/// some of it. Throws DeviceError.
bool arePagesCurrent(const MatrixRef &X, Registrar &Driver);

} // namespace accel

#endif // ACCEL_TRANSFER_PAGECHECK_H
