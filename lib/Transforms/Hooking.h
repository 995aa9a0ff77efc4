//===- Hooking.h - Rewriting calls to hooks -------------------------------===//

#ifndef ACCEL_TRANSFORMS_HOOKING_H
#define ACCEL_TRANSFORMS_HOOKING_H

#include "Transforms/BlasCall.h"

namespace accel {

/// Rewrites each call of a BLAS routine. Returns whether there was one.
bool hookCalls(llvm::Module &M);

/// Whether \p M may have such calls. This is cheap to ask.
bool hasHooks(const llvm::Module &M);

/// Moves a hook's call to the hook that reads no size.
void skipSizeTest(const BlasCall &Call);

/// The hook for batches, and a site for \p Call's batch.
llvm::Function *batchHook(const BlasCall &Call);
llvm::Constant *batchSite(const BlasCall &Call);

} // namespace accel

#endif // ACCEL_TRANSFORMS_HOOKING_H
