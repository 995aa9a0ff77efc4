//===- Inspect.h - accel inspect ------------------------------------------===//

#ifndef ACCEL_LINK_INSPECT_H
#define ACCEL_LINK_INSPECT_H

#include "Support/Diagnostics.h"

namespace accel {

/// Says what is caught and missed in the file \p Path and in its libraries.
Expected<std::string> inspect(StringRef Path, bool AsJson);

} // namespace accel

#endif // ACCEL_LINK_INSPECT_H
