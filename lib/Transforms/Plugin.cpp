//===- Plugin.cpp - The pass's places in LLVM's pipelines -----------------===//
//
// Calls are hooked before inlining, and specialised after it. Both steps can
// run again on their own output, so an object may meet the pass when it is
// compiled, when it is linked, or both times. On a module without BLAS, they
// cost one look at each function's name.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Hooking.h"
#include "Transforms/Proving.h"
#include "Transforms/Specialize.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/Path.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

#if __has_include("llvm/Plugins/PassPlugin.h")
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

#include <dlfcn.h>

using namespace accel;
using namespace llvm;

/// lld and flang pass no options to a plugin, and ccache would not see one in
/// the environment. So the plugin has a second name, which is the option.
static bool wantsSmallGemm() {
  Dl_info Self;
  return dladdr(reinterpret_cast<void *>(&wantsSmallGemm), &Self) &&
         sys::path::filename(Self.dli_fname).contains("small-gemm");
}

static bool isHook(Instruction &I) { return BlasCall::ofHook(I).has_value(); }

namespace {

struct HookPass : PassInfoMixin<HookPass> {
  static bool isRequired() { return true; }
  static PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    return hookCalls(M) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

/// Unrolling gains nothing on a loop of GEMMs, and would leave none to batch.
struct KeepLoopPass : PassInfoMixin<KeepLoopPass> {
  static PreservedAnalyses run(Loop &L, LoopAnalysisManager &,
                               LoopStandardAnalysisResults &, LPMUpdater &) {
    if (hasHooks(*L.getHeader()->getModule()) && L.isInnermost() &&
        any_of(L.blocks(), [](BasicBlock *B) { return any_of(*B, isHook); }))
      L.setLoopAlreadyUnrolled();
    return PreservedAnalyses::all();
  }
};

struct SpecializePass : PassInfoMixin<SpecializePass> {
  static PreservedAnalyses run(Module &M, ModuleAnalysisManager &OfModule) {
    if (!hasHooks(M))
      return PreservedAnalyses::all();
    FunctionAnalysisManager &Analyses =
        OfModule.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
    FunctionPassManager Prepare, CleanUp;
    Prepare.addPass(LoopSimplifyPass());
    // Folds the tests of strides and scalars that were passed by address.
    CleanUp.addPass(SROAPass(SROAOptions::ModifyCFG));
    CleanUp.addPass(EarlyCSEPass(/*UseMemorySSA=*/true));
    CleanUp.addPass(InstCombinePass());
    CleanUp.addPass(SimplifyCFGPass());
    CleanUp.addPass(SROAPass(SROAOptions::ModifyCFG));

    for (Function &F : M) {
      if (F.hasOptNone() || none_of(instructions(F), isHook))
        continue;
      Prepare.run(F, Analyses);
      auto Finish = [&](bool Changed) {
        // Even an attempt leaves new instructions before a loop.
        Analyses.invalidate(F, PreservedAnalyses::none());
        if (Changed)
          CleanUp.run(F, Analyses);
      };
      Finish(specializeCalls(F, Analyses, wantsSmallGemm()));
      Finish(vouchForOperands(F, Analyses));
    }
    return PreservedAnalyses::none();
  }
};

} // namespace

static void registerPasses(PassBuilder &Builder) {
  // Later releases of LLVM also say which phase of LTO this is.
  auto Hook = [](ModulePassManager &Passes, auto...) {
    Passes.addPass(HookPass());
  };
  auto Specialize = [](ModulePassManager &Passes, OptimizationLevel Level,
                       auto...) {
    if (Level != OptimizationLevel::O0)
      Passes.addPass(SpecializePass());
  };
  Builder.registerPipelineEarlySimplificationEPCallback(Hook);
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback(Hook);
  Builder.registerOptimizerEarlyEPCallback(Specialize);
  Builder.registerFullLinkTimeOptimizationLastEPCallback(Specialize);
  Builder.registerLateLoopOptimizationsEPCallback(
      [](LoopPassManager &Passes, OptimizationLevel) {
        Passes.addPass(KeepLoopPass());
      });
}

extern "C" __attribute__((visibility("default"))) PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  PassPluginLibraryInfo Info{};
  Info.APIVersion = LLVM_PLUGIN_API_VERSION;
  Info.PluginName = PassName;
  Info.PluginVersion = ACCEL_VERSION;
  Info.RegisterPassBuilderCallbacks = registerPasses;
  return Info;
}
