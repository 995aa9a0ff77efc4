//===- Inspect.h - accel inspect ------------------------------------------===//

#ifndef ACCEL_LINK_INSPECT_H
#define ACCEL_LINK_INSPECT_H

#include "Support/Diagnostics.h"

namespace accel {

enum class InspectFormat : uint8_t { Text, Json, VersionScript };

struct Inspection {
  std::string Output;
  bool HasConflict;
};

/// Says what is caught, missed and duplicated in the first of \p Paths and in
/// its libraries. The others are plugins that it opens with RTLD_LOCAL.
Expected<Inspection> inspect(ArrayRef<std::string> Paths, InspectFormat Format);

} // namespace accel

#endif // ACCEL_LINK_INSPECT_H
