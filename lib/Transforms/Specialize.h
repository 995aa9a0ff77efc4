//===- Specialize.h - Using what the optimiser has found out --------------===//

#ifndef ACCEL_TRANSFORMS_SPECIALIZE_H
#define ACCEL_TRANSFORMS_SPECIALIZE_H

#include "llvm/IR/PassManager.h"

namespace accel {

/// Improves the calls of hooks in \p F, whose loops must be in simplified form.
/// Returns whether there was anything to improve.
bool specializeCalls(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses,
                     bool SmallGemm);

} // namespace accel

#endif // ACCEL_TRANSFORMS_SPECIALIZE_H
