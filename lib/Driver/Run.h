//===- Run.h - accel run --------------------------------------------------===//

#ifndef ACCEL_DRIVER_RUN_H
#define ACCEL_DRIVER_RUN_H

#include "Support/Diagnostics.h"

namespace accel {

/// Becomes \p CommandLine, with thunks for every routine preloaded. It returns
/// only an error.
Error runPreloaded(ArrayRef<std::string> CommandLine);

} // namespace accel

#endif // ACCEL_DRIVER_RUN_H
