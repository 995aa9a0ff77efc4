//===- GemmEmitter.h - Vector code for a constant GEMM --------------------===//

#ifndef ACCEL_TRANSFORMS_GEMMEMITTER_H
#define ACCEL_TRANSFORMS_GEMMEMITTER_H

#include "Transforms/Tiling.h"

#include "llvm/IR/IRBuilder.h"

namespace accel {

struct GemmOperands {
  struct Matrix {
    llvm::Value *Address;
    /// A 64-bit integer.
    llvm::Value *Ld;
  };
  struct Scalar {
    llvm::Value *Real;
    /// Null in a real GEMM.
    llvm::Value *Imaginary;
  };

  Matrix A, B, C;
  Scalar Alpha, Beta;
};

llvm::Value *emitIsZero(llvm::IRBuilder<> &B, GemmOperands::Scalar S);

/// Appends the GEMM to the builder's block, and leaves the builder in a block
/// without a terminator. Alpha must not be zero.
void emitGemm(llvm::IRBuilder<> &B, const GemmShape &Shape, const Tiling &Tiles,
              const GemmOperands &On);

} // namespace accel

#endif // ACCEL_TRANSFORMS_GEMMEMITTER_H
