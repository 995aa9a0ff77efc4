//===- Specialize.cpp - Using what the optimiser has found out ------------===//
//
// This runs after inlining, when constants have reached the calls. All
// decisions are made first, from analyses that the changes would then spoil.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Specialize.h"

#include "Transforms/Batching.h"
#include "Transforms/Hooking.h"
#include "Transforms/Inlining.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/MemorySSA.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/InstIterator.h"

using namespace accel;
using namespace llvm;

constexpr char SmallMark[] = "accel-small", BatchMark[] = "accel-batched";

namespace {

struct Decision {
  BlasCall Call;
  bool IsSmall = false;
  std::optional<BatchPlan> Batch{};
  std::optional<InlinePlan> Inline{};
};

} // namespace

static void remark(const BlasCall &Call, StringRef Id, const Twine &Text) {
  CallBase &I = Call.instruction();
  I.getContext().diagnose(OptimizationRemark(PassName, Id, &I)
                          << Call.name() << " " << Text.str());
}

/// The plan if there is one, and otherwise a remark on why there is none.
template <class T>
static std::optional<T> orRemark(Expected<T> Plan, const BlasCall &Call,
                                 StringRef Id, StringRef Text) {
  if (Plan)
    return std::move(*Plan);
  CallBase &I = Call.instruction();
  I.getContext().diagnose(OptimizationRemarkMissed(PassName, Id, &I)
                          << Call.name() << " " << Text << ": "
                          << toString(Plan.takeError()));
  return std::nullopt;
}

static Decision decide(const BlasCall &Call, FunctionAnalysisManager &Analyses,
                       bool SmallGemm) {
  Function &F = *Call.instruction().getFunction();
  Facts Known(Analyses.getResult<MemorySSAAnalysis>(F).getMSSA(),
              Analyses.getResult<ScalarEvolutionAnalysis>(F));
  Decision D{Call, !Call.isMarked(SmallMark) && Known.isSmall(Call)};
  if (Call.routine().Kind != Family::Gemm ||
      Call.isMarked(BlasCall::InlineMark))
    return D;

  if (!Call.isMarked(BatchMark) &&
      Analyses.getResult<LoopAnalysis>(F).getLoopFor(
          Call.instruction().getParent()))
    D.Batch = orRemark(planBatch(Call, Analyses), Call, "NotBatched",
                       "is not batched");
  Expected<InlinePlan> Inline =
      planInline(Call, Known, Analyses.getResult<TargetIRAnalysis>(F));
  if (Inline && !SmallGemm)
    Inline = createStringError(inconvertibleErrorCode(),
                               "that needs --accel-small-gemm");
  if (SmallGemm || D.IsSmall)
    D.Inline = orRemark(std::move(Inline), Call, "NotInlined",
                        "is not replaced by vector code");
  else
    consumeError(Inline.takeError());
  return D;
}

static void carryOut(const Decision &D) {
  if (D.IsSmall) {
    skipSizeTest(D.Call);
    D.Call.mark(SmallMark);
    if (!D.Inline)
      remark(D.Call, "Small", "is known to be small, and skips the size test");
  }
  if (D.Batch) {
    emitBatch(D.Call, *D.Batch);
    D.Call.mark(BatchMark);
    remark(D.Call, "Batched", "in this loop is offered as one batch");
  }
  if (D.Inline) {
    emitInline(D.Call, *D.Inline);
    D.Call.mark(BlasCall::InlineMark);
    const GemmShape &S = D.Inline->Shape;
    bool Swap = D.Inline->IsRowMajor;
    remark(D.Call, "Inlined",
           "of " + Twine(Swap ? S.N : S.M) + " x " + Twine(Swap ? S.M : S.N) +
               " x " + Twine(S.K) + " is replaced by vector code");
  }
}

bool accel::specializeCalls(Function &F, FunctionAnalysisManager &Analyses,
                            bool SmallGemm) {
  std::vector<Decision> Decisions;
  for (Instruction &I : instructions(F))
    if (std::optional<BlasCall> Call = BlasCall::ofHook(I))
      Decisions.push_back(decide(*Call, Analyses, SmallGemm));
  std::erase_if(Decisions, [](const Decision &D) {
    return !D.IsSmall && !D.Batch && !D.Inline;
  });
  for_each(Decisions, carryOut);
  return !Decisions.empty();
}
