//===- Fix.h - Writing rewritten loop nests back --------------------------===//

#ifndef ACCEL_SCAN_FIX_H
#define ACCEL_SCAN_FIX_H

#include "Scan/Commands.h"

namespace accel::scan {

/// Rewrites \p Nests, which are in order and all in the file that \p Commands
/// compile, whose text was \p Source. On an error the file is as it was.
Error fixFile(ArrayRef<Command> Commands, StringRef Source,
              ArrayRef<Nest *> Nests);

} // namespace accel::scan

#endif // ACCEL_SCAN_FIX_H
