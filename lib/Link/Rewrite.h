//===- Rewrite.h - The arguments of the second link -----------------------===//

#ifndef ACCEL_LINK_REWRITE_H
#define ACCEL_LINK_REWRITE_H

#include "Link/Plan.h"
#include "Support/Files.h"

namespace accel {

/// Writes the files that \p Plan calls for into \p Files, and returns \p Line
/// with them in it.
Expected<Strings> rewriteLine(const LinkLine &Line, const Inputs &In,
                              const LinkPlan &Plan, Architecture Arch,
                              Scratch &Files);

} // namespace accel

#endif // ACCEL_LINK_REWRITE_H
