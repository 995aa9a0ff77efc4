//===- Explain.h - A record in words --------------------------------------===//

#ifndef ACCEL_LINK_EXPLAIN_H
#define ACCEL_LINK_EXPLAIN_H

#include "Link/Record.h"

namespace accel {

/// Indented lines that say what was caught, and how, and what was missed.
std::string explain(const Record &R);

} // namespace accel

#endif // ACCEL_LINK_EXPLAIN_H
