//===- Linker.h - accel-ld ------------------------------------------------===//

#ifndef ACCEL_LINK_LINKER_H
#define ACCEL_LINK_LINKER_H

#include "Support/Process.h"

namespace accel {

/// Runs a link, and returns how this process is to end.
Expected<Status> runLinker(StringRef InvokedAs, ArrayRef<std::string> Args);

} // namespace accel

#endif // ACCEL_LINK_LINKER_H
