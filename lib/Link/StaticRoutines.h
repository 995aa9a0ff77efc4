//===- StaticRoutines.h - Which input a static routine came from ----------===//

#ifndef ACCEL_LINK_STATICROUTINES_H
#define ACCEL_LINK_STATICROUTINES_H

#include "Link/Plan.h"

namespace accel {

/// Links again with these further arguments, and returns what the linker said.
using TraceLink = llvm::function_ref<Expected<std::string>(Strings)>;

/// \p HasSymbols says whether \p Output's .symtab is whole. If it is not, no
/// archive on the line may define a BLAS routine, and \p In must have scanned
/// its objects.
Expected<StaticRoutines> findStaticRoutines(const Module &Output,
                                            bool HasSymbols, Inputs &In,
                                            TraceLink Trace);

} // namespace accel

#endif // ACCEL_LINK_STATICROUTINES_H
