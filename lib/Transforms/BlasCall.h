//===- BlasCall.h - A call of a BLAS routine, in IR -----------------------===//

#ifndef ACCEL_TRANSFORMS_BLASCALL_H
#define ACCEL_TRANSFORMS_BLASCALL_H

#include "Blas/Symbol.h"

#include "llvm/IR/Instructions.h"

namespace accel {

/// The name under which remarks are made, as in -Rpass=accel.
inline constexpr char PassName[] = "accel";

class BlasCall {
public:
  /// A call that goes straight to the function with the name \p Symbol.
  BlasCall(llvm::CallBase &Call, BlasSymbol Symbol)
      : Call(&Call), Symbol(Symbol) {}

  /// Recognises a call that has been rewritten to a hook.
  static std::optional<BlasCall> ofHook(llvm::Instruction &I);

  /// Why the arguments are not the routine's, or empty if they are.
  std::string mismatch() const;

  llvm::CallBase &instruction() const { return *Call; }
  const Routine &routine() const { return Symbol.routine(); }
  llvm::StringRef name() const { return routine().Name; }
  bool isCblas() const {
    return Symbol.spelling().Convention == Interface::Cblas;
  }

  /// The first argument of a hook.
  llvm::Value *site() const { return Call->getArgOperand(0); }
  /// The arguments up to the hidden lengths of Fortran's flags.
  llvm::ArrayRef<llvm::Use> arguments() const;
  bool hasHiddenLengths() const { return arguments().end() != Call->arg_end(); }
  unsigned indexOf(Arg Role) const;
  llvm::Value *operator[](Arg Role) const {
    return Call->getArgOperand(indexOf(Role));
  }
  bool isByAddress(Arg Role) const;
  /// The real type that underlies the routine's elements.
  llvm::Type *realType() const;

  /// Marks stay on a call, so that link-time optimisation, which runs the pass
  /// again, does not repeat its work.
  bool isMarked(llvm::StringRef Mark) const { return Call->hasFnAttr(Mark); }
  void mark(llvm::StringRef Mark, llvm::StringRef Text = "") const;
  /// Holds the symbol that a hook's call stands for.
  static constexpr char HookMark[] = "accel-hook";
  /// The call is only the way around vector code.
  static constexpr char InlineMark[] = "accel-inlined";

private:
  llvm::CallBase *Call;
  BlasSymbol Symbol;
  /// The index of the routine's first argument.
  unsigned First = 0;
};

/// Cuts the flow of control before \p Call, whose result must be unused, so
/// that the caller can add a way around it.
struct Detour {
  explicit Detour(llvm::CallBase &Call);

  /// It lacks a terminator.
  llvm::BasicBlock *Before;
  llvm::BasicBlock *Through;
  llvm::BasicBlock *After;
};

/// A variable in the frame of \p F.
llvm::AllocaInst *addVariable(llvm::Function &F, llvm::Type *Of,
                              const llvm::Twine &Name);

} // namespace accel

#endif // ACCEL_TRANSFORMS_BLASCALL_H
