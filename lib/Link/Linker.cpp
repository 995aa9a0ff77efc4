//===- Linker.cpp - accel-ld ----------------------------------------------===//
//
// Where the inputs settle what a shared BLAS needs, one link with the thunks
// does. Otherwise, and whenever that link fails or turns out other than
// foreseen, the real linker first runs on the user's own line, with the user's
// stdout and stderr. That gives the real messages and status, and for most
// links it is the end. If the output uses BLAS or has a harmful duplicate, it
// is linked again, quietly. Should anything about that fail, a last link puts
// the plain output back, along with its map and other side files.
//
//===----------------------------------------------------------------------===//

#include "Link/Linker.h"

#include "Duplicates/Guard.h"
#include "Link/BlindSpots.h"
#include "Link/Explain.h"
#include "Link/Forecast.h"
#include "Link/PassPlugin.h"
#include "Link/RealLinker.h"
#include "Link/Relinker.h"
#include "Link/Target.h"
#include "Support/Handshake.h"

#include <sys/wait.h>

using namespace accel;

static void announce(const BuildOptions &Options, const Relinker &Link,
                     const LinkPlan &Plan, const Closure &Plain) {
  const std::string &Output = Link.line().Output;
  if (Options.SmallGemm && !Plan.Misses.empty() &&
      Plain.root().Kind == Module::StaticExecutable)
    warn("--accel-small-gemm adds no kernels to " + Output +
         ", since a static program gets no thunks; link without -static");
  if (!Options.Explain) {
    for (const Missed &M : Plan.Misses)
      note(Output + " keeps " + listSome(M.Symbols) + " on the host, since " +
           M.Why + "; " + M.Remedy);
    return;
  }
  Record Calls = Plan.record();
  findBlindSpots(Plain, /*IsBeingLinked=*/true, Calls);
  llvm::errs() << "accel-ld: plan for " + printable(Output) + ", linked by " +
                      printable(Link.real()) + ":\n" + explain(Calls);
  if (!Plan.Thunks.empty() && Plain.root().Hooked.empty())
    llvm::errs() << "  pass: it compiled none of the calls, so they are caught "
                    "at link time alone\n";
}

/// Returns whether one link has made the output.
static bool linkOnce(const BuildOptions &Options, Relinker &Link) {
  if (!Options.Private.empty() || !Options.VersionScript.empty() ||
      Options.Symbolic == "safe" || Options.ScalapackPanel ||
      Options.PinnedHeap ||
      !isWorthForecasting(Link.line(),
                          [&]() -> const Inputs & { return Link.inputs(); }))
    return false;
  const std::optional<Forecast> Foreseen =
      forecastLink(Link.line(), Link.inputs(), Options.SmallGemm);
  if (!Foreseen)
    return false;
  std::optional<Module> Output =
      Link.linkAhead(Foreseen->Plan, Foreseen->Output.Arch);
  const std::optional<Closure> Plain =
      Output ? confirm(*Foreseen, *Output, Link.line(), Link.inputs(),
                       Options.SmallGemm)
             : std::nullopt;
  Guard Duplicates(Options, Link);
  if (!Plain || Duplicates.examine(*Plain) || Duplicates.wouldFail())
    return false;
  Link.acceptAhead();
  announce(Options, Link, Foreseen->Plan, *Plain);
  return Duplicates.report(nullptr);
}

static void warnOfNoEffect(StringRef Option, const Relinker &Link,
                           const Twine &Why) {
  warn(Option + " has no effect on " + Link.line().Output + ", since " + Why);
}

static std::optional<PanelPlan> choosePanel(unsigned Width, Relinker &Link,
                                            const Closure &Plain) {
  Expected<PanelPlan> Panel =
      planPanel(Width, Link.line(), Link.inputs(), Plain);
  if (!Panel)
    warnOfNoEffect(PanelOption, Link, toString(Panel.takeError()));
  else if (std::optional<Lack> Missing = lackOfThunks(Plain.root().Arch))
    warnOfNoEffect(PanelOption, Link, Missing->What + "; " + Missing->Remedy);
  else
    return *Panel;
  return std::nullopt;
}

static std::optional<HeapPlan> chooseHeap(const Relinker &Link,
                                          const Closure &Plain) {
  Expected<HeapPlan> Heap = planHeap(Link.line(), Plain);
  if (Heap)
    return *Heap;
  warnOfNoEffect(HeapOption, Link, toString(Heap.takeError()));
  return std::nullopt;
}

/// Returns the output, if it has been linked again to carry out \p Plan.
static Expected<std::optional<Closure>>
improve(const BuildOptions &Options, Relinker &Link, Guard &Duplicates,
        Closure &Plain, LinkPlan &Plan) {
  if (Error E = Duplicates.preferOneCopy(Plain))
    return E;
  Expected<StaticRoutines> Static = Link.staticRoutinesOf(Plain.root());
  if (!Static)
    return Static.takeError();
  Plan = planLink(Link.line(), Link.inputs(), Plain, *Static, Options.SmallGemm,
                  Options.PinnedHeap ? chooseHeap(Link, Plain) : std::nullopt);
  if (Options.ScalapackPanel)
    Plan.Panel = choosePanel(Options.ScalapackPanel, Link, Plain);
  Plan.Restricted = Duplicates.restrict(Plain);
  Plan.Repairs = Duplicates.repairs();
  announce(Options, Link, Plan, Plain);
  if (!Plan.changesOutput())
    return std::nullopt;
  Expected<Module> Linked = Link.carryOut(Plan, Plain.root());
  if (!Linked)
    return Linked.takeError();
  return Link.inputs().closureOf(std::move(*Linked));
}

/// Everything after a plain link that succeeded.
static Expected<Status> finish(const BuildOptions &Options, Relinker &Link) {
  // Such as /dev/null, or a raw image made with --oformat.
  auto Output = llvm::expectedToOptional(Link.readOutput());
  if (!Output || Output->Kind == Module::Object)
    return Link.settle();

  Closure Plain = Link.inputs().closureOf(std::move(*Output));
  Guard Duplicates(Options, Link);
  LinkPlan Plan;
  std::optional<Closure> Improved;
  const std::string Failure = toString(
      improve(Options, Link, Duplicates, Plain, Plan).moveInto(Improved));
  if (interruption())
    return Status();
  if (!Failure.empty() && Plan.Thunks.empty())
    warn(Link.line().Output +
         " is linked as it would be without accel, since linking it again "
         "failed: " +
         Failure);
  else if (!Failure.empty())
    warn(Link.line().Output +
         " keeps its BLAS on the host, since linking it with thunks failed: " +
         Failure + "; use accel run, or another linker with --accel-linker");
  if (!Failure.empty() && Options.ScalapackPanel)
    warnOfNoEffect(PanelOption, Link, "it could not be linked again");
  if (!Failure.empty() && Plan.Heap)
    warnOfNoEffect(HeapOption, Link, "it could not be linked again");
  if (Duplicates.report(Improved && !Plan.Restricted.empty() ? &*Improved
                                                             : nullptr))
    return Link.settle();
  Link.removeOutput();
  return Status{W_EXITCODE(1, 0)};
}

static Expected<Status> link(const BuildOptions &Options, Relinker &Link,
                             std::optional<Strings> AsGiven) {
  if (linkOnce(Options, Link) || interruption())
    return Status();
  Expected<Status> Result = Link.linkAloud(std::move(AsGiven));
  if (!Result || !Result->succeeded() || interruption())
    return Result;
  return finish(Options, Link);
}

/// Takes -Bsymbolic off the line, if an option says so and it is there.
static bool dropSymbolic(const BuildOptions &Options, Relinker &Link) {
  if (Options.Symbolic == "keep" || Link.line().Symbolic.empty())
    return false;
  Link.adopt(Link.line().without(Link.line().Symbolic));
  return true;
}

/// Has lld load the pass, if it is to compile intermediate code and can.
static bool addPass(const BuildOptions &Options, Relinker &Link) {
  if (!Link.line().AsksForLto)
    return false;
  Expected<std::string> Plugin = findPassFor(Link.real(), Options.SmallGemm);
  if (!Plugin) {
    std::string Why = toString(Plugin.takeError());
    if (Options.Explain)
      note("link-time optimisation runs without the pass, since " + Why);
    return false;
  }
  Strings Args = Link.line().Args;
  Args.push_back("--load-pass-plugin=" + *Plugin);
  Link.adopt(std::move(Args));
  return true;
}

Expected<Status> accel::runLinker(StringRef InvokedAs,
                                  ArrayRef<std::string> Args) {
  Handshake::answer();
  Expected<Invocation> Call = parseInvocation(Args);
  if (!Call)
    return Call.takeError();
  const BuildOptions &Options = Call->Options;
  Relinker Link(std::move(Call->Expanded));
  Expected<std::string> Real = findRealLinker(InvokedAs, Options.Linker, [&] {
    return Link.line().HasGccPlugin && Link.inputs().hasGccLto();
  });
  if (!Real)
    return Real.takeError();
  if (Error E = guardAgainstLoop(*Real))
    return E;
  if (Options.Disable || !Link.line().makesModule())
    return becomeOrRun({*Real, *Real, std::move(Call->Args)},
                       Call->WasRewritten);

  Link.setReal(*Real);
  bool IsAsGiven = !Call->WasRewritten;
  for (auto *Edit : {dropSymbolic, addPass})
    IsAsGiven &= !Edit(Options, Link);
  Expected<Status> Result =
      link(Options, Link,
           IsAsGiven ? std::optional(std::move(Call->Args)) : std::nullopt);
  if (!Result)
    return Result;
  Link.printMap();
  std::optional<Status> Interrupted = interruption();
  if (Interrupted)
    Link.removeOutput();
  return Interrupted.value_or(*Result);
}
