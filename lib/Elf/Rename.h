//===- Rename.h - Moving a definition to another name ---------------------===//

#ifndef ACCEL_ELF_RENAME_H
#define ACCEL_ELF_RENAME_H

#include "Support/Diagnostics.h"

namespace accel {

/// Returns a copy of the ELF64 object \p Contents in which the definition of
/// \p From is the hidden symbol \p To. From stays as an undefined symbol, so
/// the object's own calls of it go to whoever now defines it.
Expected<std::string> renameDefinition(StringRef Contents, StringRef From,
                                       StringRef To);

} // namespace accel

#endif // ACCEL_ELF_RENAME_H
