//===- Wrap.h - accel wrap ------------------------------------------------===//

#ifndef ACCEL_DRIVER_WRAP_H
#define ACCEL_DRIVER_WRAP_H

#include "Support/Diagnostics.h"

namespace accel {

/// Writes into \p Directory a script for each of \p Compilers, under the same
/// name, with the real compiler and \p Options fixed in it.
Error writeWrappers(StringRef Directory, ArrayRef<std::string> Options,
                    ArrayRef<std::string> Compilers);

/// Removes from PATH each directory whose \p Name is such a script. Otherwise a
/// real compiler that looks its own name up, as ccache does, would find it.
void takeWrappersOffPath(StringRef Name);

} // namespace accel

#endif // ACCEL_DRIVER_WRAP_H
