//===- BlasCall.cpp - A call of a BLAS routine, in IR ---------------------===//

#include "Transforms/BlasCall.h"

#include "llvm/IR/IRBuilder.h"

using namespace accel;
using namespace llvm;

std::optional<BlasCall> BlasCall::ofHook(Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || !Call->hasFnAttr(HookMark))
    return std::nullopt;
  std::optional<BlasSymbol> Symbol =
      parseBlasSymbol(Call->getFnAttr(HookMark).getValueAsString());
  if (!Symbol) // The object is from a later release.
    return std::nullopt;
  BlasCall Result(*Call, *Symbol);
  Result.First = 1;
  return Result;
}

ArrayRef<Use> BlasCall::arguments() const {
  return {Call->arg_begin() + First,
          signature(routine().Kind).size() + isCblas()};
}

unsigned BlasCall::indexOf(Arg Role) const {
  std::span<const Arg> Roles = signature(routine().Kind);
  return First + isCblas() + (find(Roles, Role) - Roles.begin());
}

bool BlasCall::isByAddress(Arg Role) const {
  return !isCblas() || Role >= Arg::A ||
         (isScalar(Role) &&
          !isRealScalar(routine().Kind, routine().Element, Role));
}

llvm::Type *BlasCall::realType() const {
  return isDouble(routine().Element)
             ? llvm::Type::getDoubleTy(Call->getContext())
             : llvm::Type::getFloatTy(Call->getContext());
}

void BlasCall::mark(StringRef Mark, StringRef Text) const {
  Call->addFnAttr(Attribute::get(Call->getContext(), Mark, Text));
}

std::string BlasCall::mismatch() const {
  std::span<const Arg> Roles = signature(routine().Kind);
  size_t Wanted = Roles.size() + isCblas(), Given = Call->arg_size();
  size_t Lengths = isCblas() ? 0 : count_if(Roles, isFlag);
  if (Given < Wanted || Given > Wanted + Lengths)
    return ("it gets " + Twine(Given) + " arguments, and BLAS's takes " +
            Twine(Wanted))
        .str();

  // What has no role, the layout and the hidden lengths, is an integer.
  auto Suits = [&](size_t Index) {
    llvm::Type *Is = Call->getArgOperand(Index)->getType();
    if (Index < isCblas() || Index >= Wanted)
      return Is->isIntegerTy();
    Arg Role = Roles[Index - isCblas()];
    if (isByAddress(Role))
      return Is->isPointerTy() && !Call->isPassPointeeByValueArgument(Index);
    return isScalar(Role) ? Is == realType()
                          : Is->isIntegerTy(32) || Is->isIntegerTy(64);
  };
  for (size_t I = 0; I < Given; ++I)
    if (!Suits(I))
      return ("argument " + Twine(I + 1) + " has another type than BLAS's")
          .str();
  // f2c's routines return an int.
  if (Call->hasStructRetAttr() ||
      !(Call->getType()->isVoidTy() || Call->getType()->isIntegerTy(32)))
    return "it returns a value";
  if (Call->getCallingConv() != CallingConv::C || Call->isMustTailCall())
    return "it has another calling convention";
  return "";
}

Detour::Detour(CallBase &Call) : Before(Call.getParent()) {
  Through = Before->splitBasicBlock(&Call, "accel.call");
  Before->getTerminator()->eraseFromParent();
  auto *Invoke = dyn_cast<InvokeInst>(&Call);
  if (!Invoke) {
    After = Through->splitBasicBlock(Call.getNextNode(), "accel.done");
    return;
  }
  BasicBlock *Next = Invoke->getNormalDest();
  After = BasicBlock::Create(Call.getContext(), "accel.done",
                             Call.getFunction(), Next);
  IRBuilder<>(After).CreateBr(Next);
  Next->replacePhiUsesWith(Through, After);
  Invoke->setNormalDest(After);
}

AllocaInst *accel::addVariable(Function &F, llvm::Type *Of, const Twine &Name) {
  BasicBlock &Entry = F.getEntryBlock();
  return IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(Of, nullptr, Name);
}
