//===- Proving.h - Telling the runtime what the host has not written ------===//

#ifndef ACCEL_TRANSFORMS_PROVING_H
#define ACCEL_TRANSFORMS_PROVING_H

#include "llvm/IR/PassManager.h"

namespace accel {

/// Returns whether \p F has changed.
bool vouchForOperands(llvm::Function &F,
                      llvm::FunctionAnalysisManager &Analyses);

} // namespace accel

#endif // ACCEL_TRANSFORMS_PROVING_H
