//===- Check.h - Whether the second link did what the plan meant ----------===//

#ifndef ACCEL_LINK_CHECK_H
#define ACCEL_LINK_CHECK_H

#include "Link/Plan.h"

namespace accel {

Error checkOutput(const LinkPlan &Plan, const Module &Plain,
                  const Module &Linked);

} // namespace accel

#endif // ACCEL_LINK_CHECK_H
