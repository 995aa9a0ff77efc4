//===- Inlining.h - Replacing a constant GEMM by code ---------------------===//

#ifndef ACCEL_TRANSFORMS_INLINING_H
#define ACCEL_TRANSFORMS_INLINING_H

#include "Transforms/Facts.h"
#include "Transforms/Tiling.h"

#include "llvm/Support/Error.h"

namespace llvm {
class TargetTransformInfo;
} // namespace llvm

namespace accel {

struct InlinePlan {
  /// A row-major call is described as its transpose, with A and B exchanged.
  GemmShape Shape;
  bool IsRowMajor;
  Tiling Tiles;
  /// The type of the call's integers.
  llvm::Type *Integer;
};

/// The error says why \p Call, a GEMM, cannot be replaced or would not gain.
llvm::Expected<InlinePlan> planInline(const BlasCall &Call, const Facts &Known,
                                      const llvm::TargetTransformInfo &Target);

/// The call stays for alpha = 0, invalid strides and operands whose spans
/// overlap.
void emitInline(const BlasCall &Call, const InlinePlan &Plan);

} // namespace accel

#endif // ACCEL_TRANSFORMS_INLINING_H
