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

llvm::Function *batchHook(const BlasCall &Call);
llvm::Function *vouchHook(llvm::Module &M);

/// False for a call that ThinLTO has imported, whose site is in another module.
bool hasOwnSite(const BlasCall &Call);

/// Another site with the same location as \p Call's own.
llvm::Constant *copySite(const BlasCall &Call);

} // namespace accel

#endif // ACCEL_TRANSFORMS_HOOKING_H
