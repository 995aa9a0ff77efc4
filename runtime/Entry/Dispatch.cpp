//===- Dispatch.cpp - The life cycle of a call ----------------------------===//
//
// The program's own call of the host's routine is never made with a lock held
// or inside a CallerState: it may come back through another thunk, or never
// return, and it is entitled to the caller's floating-point modes.
//
// A tiled family's result reaches the caller piece by piece, and the host
// finishes what a fault leaves. Of a solver, only a success comes from the
// device. Otherwise the input is intact, and the host's routine has the last
// word.
//
//===----------------------------------------------------------------------===//

#include "Entry/Dispatch.h"

#include "Policy/Agreement.h"
#include "Policy/Routing.h"
#include "Policy/Screen.h"
#include "Report/NarrowPanels.h"
#include "Residency/Proofs.h"
#include "Routines/Verifier.h"
#include "Support/Caller.h"
#include "Support/Message.h"

#include <list>
#include <thread>

using namespace accel;

Dispatch::Dispatch(Runtime &Process, IncomingCall &In)
    : Process(Process), In(In), Routine(In.Args.symbol().RoutineIndex),
      Solver(familyOf(Routines[Routine].Kind).solver()),
      Account(Process.Counts, Routine, In.Thunk, HostScope::current().Solvers) {
}

/// The low 32 bits of each integer are enough to send a call to the host. No
/// operand is touched until the true width is known, or known not to matter.
bool Dispatch::isWidthKnown() {
  if (!In.IntegerBits && !IsWidthIrrelevant)
    IsWidthIrrelevant = In.Args.isWidthIrrelevant();
  return In.IntegerBits || IsWidthIrrelevant == true;
}

/// Decodes the call, and applies the rules that need no cost model.
FallbackReason Dispatch::screenCall() {
  const Options &Opts = Process.Here.Opts;
  // An eigensolver's bounds may be unset, and a signalling NaN would trap.
  std::optional<CallerState> Saved;
  if (Solver)
    Saved.emplace();
  FallbackReason Why;
  if (In.Piece)
    C = *In.Piece;
  else
    Why = In.Args.decode(C.emplace(), In.IntegerBits ? In.IntegerBits : 32,
                         In.Members);
  Saved.reset();
  if (Why)
    C.reset();
  if (FallbackReason ByOptions = screen(Routine, Opts))
    Why = ByOptions;
  Why = Why ? Why : screenBySize(*C, Opts);
  Why = Why ? Why : In.Inherited;
  IsShared = Solver && C && (!Why || Why == Reason::Excluded) &&
             Process.Here.Self.MayHavePeers && Solver->leavesChoice(*C);
  if (Why)
    return Why;
  if (C->mayOverlap())
    return Reason::Overlap;
  // Interval arithmetic relies on directed rounding, which no device honours.
  return Opts.isForced() || roundsToNearest() ? FallbackReason()
                                              : Reason::Rounding;
}

Decision Dispatch::decide(std::vector<DeviceModel> Devices, bool MustOffload) {
  if (IsShared && !IsAgreed)
    return {Reason::SameSide, {}};
  WantsPast |= Process.Policy.caresForReuse(*C, Devices);
  if (WantsPast && !Past && isWidthKnown()) {
    Past = Process.Operands.recall(*C);
    for (Operand Op : AllMatrices)
      (*Past)[Op].IsProved = Proofs::get().covers(Op);
  }
  Reuses Known = Past.value_or(Reuses());
  if (Process.Devices.backend().OpenRegistrar)
    Process.Devices.Pins.survey(*C, Known);
  Decision Result;
  needAmpleStack([&] {
    Result = Process.Policy.decide(*C, std::move(Devices), Known, MustOffload);
  });
  Result.Known = Known;
  return Result;
}

/// Starting the first device shows what is pinned, and the cost of pinning is
/// measured when it is first wanted. Each can change how the call goes, but no
/// longer whether it does.
FallbackReason Dispatch::choose() {
  PinnedMemory &Pins = Process.Devices.Pins;
  auto Choose = [&](bool MustOffload) {
    const double Invested = Made && MustOffload ? Made->Investment : 0;
    const FallbackReason Why = Process.Devices.choose(
        [&](std::vector<DeviceModel> Devices) {
          return decide(std::move(Devices), MustOffload);
        },
        Made, /*MustWait=*/IsAgreed);
    if (!Why)
      Made->Investment = std::max(Made->Investment, Invested);
    return Why;
  };
  const bool WasStarted = Pins.isStarted();
  FallbackReason Why = Choose(/*MustOffload=*/IsAgreed);
  if (!Why && !WasStarted && Pins.isStarted())
    Why = Choose(/*MustOffload=*/true);
  if (CallerState Saved; !Why && Made->Where.Registers.any() &&
                         Pins.measure(Process.Devices.threads()))
    Why = Choose(/*MustOffload=*/true);
  return Why;
}

/// Returns nothing if the call is for the devices of Made, which have been
/// started.
FallbackReason Dispatch::place() try {
  if (FallbackReason Why = screenCall())
    return Why;
  if (IsShared) {
    CallerState Saved;
    IsAgreed = Process.Here.Opts.isForced() ||
               isAgreedToOffload(*C, Process.Here.Saved,
                                 Process.Devices.backend().Limits);
  }
  FallbackReason Why = choose();
  // The past may change the decision, and reading it touches the operands.
  if ((Why && !WantsPast) || isWidthKnown())
    return Why;

  {
    CallerState Saved;
    HostScope Inside(HostScope::Private, Routine, nullptr);
    In.IntegerBits = In.Args.probeIntegerBits(In.Host, *C);
  }
  if (In.IntegerBits) {
    Made.reset();
    return place();
  }
  return Why ? Why : Process.Health.complainOfWidth(Routine);
} catch (const std::bad_alloc &) {
  return Process.Health.complainOfHostMemory();
}

void Dispatch::callHost(const Call &Part) const {
  HostScope Inside(HostScope::Open, Routine, Part[OpC].Data);
  In.Args.callLike(In.Host, Part);
}

/// Makes the checks that are too slow for a call that stays anyway, and loads
/// the vendor's library.
FallbackReason Dispatch::prepareSolver() {
  if (HostScope Inside(HostScope::Private, Routine, nullptr);
      !In.Args.hasAmpleWorkspace(In.Host, *C))
    return Reason::Invalid;
  if (FallbackReason Why = Solver->admit(*C))
    return Why;
  if (!Solver->needsSolverLibrary())
    return std::nullopt;
  return Process.Devices.startSolver(Made->Where.Partitions[0].Index);
}

/// Gives the caller a solver's result. Nothing throws once that has begun.
FallbackReason Dispatch::commitStaged() try {
  if (Process.Here.Opts.Verify &&
      !Solver->hasSmallResidual(*C, Work.Staged->Result)) {
    Process.Health.distrust(*C);
    return Reason::Mismatch;
  }
  const double Start = now();
  {
    // This comes first, since a query may clear what the call returns.
    HostScope Inside(HostScope::Private, Routine, nullptr);
    In.Args.setWorkspaceSizes(In.Host, C->N);
  }
  Work.Staged->commit();
  Work.Seconds += now() - Start;
  ++Process.Counts.Stats.ByDevice[Work.Parts.front().Index].Calls;
  return std::nullopt;
} catch (const std::bad_alloc &) {
  return Reason::TooLarge;
}

FallbackReason Dispatch::runPinned() {
  const Clock::time_point Start = Process.now();
  Placement &Where = Made->Where;
  const PinnedMemory::Hold Held(Process.Devices.Pins, *C, Where);
  if (Held.Pinned != Where.Via.direct())
    needAmpleStack([&] {
      Where =
          Router(Process.Here.Opts, *C, Process.Devices.models(), Made->Known)
              .over(Where, Held.Pinned);
    });
  const std::chrono::duration<double> Pinning = Process.now() - Start;
  Work = Job(*C, Where);
  const FallbackReason Why = Process.run(Work, /*MustWait=*/IsAgreed);
  Work.Seconds += Pinning.count();
  return Why;
}

/// For a fault that has left nothing for the host to finish from, which only
/// ACCEL_REQUIRE_DEVICE allows.
void Dispatch::endProgram(Reason Why) {
  Account.count(describe(Why).Kind == ReasonInfo::Failure ? Why
                                                          : Reason::Fault);
  // That has returned because exit is under way already.
  std::this_thread::sleep_until(afterPatience());
  std::_Exit(EXIT_FAILURE);
}

/// If this returns a reason, the job says how much of the output is final all
/// the same.
FallbackReason Dispatch::offload() {
  std::list<Verifier> Checks;
  FallbackReason Why;
  try {
    CallerState Saved;
    if (FallbackReason Refusal = Solver ? prepareSolver() : std::nullopt)
      return Refusal;
    for (int64_t I = 0; !Solver && Process.Here.Opts.Verify && I < C->Count;
         ++I)
      Checks.emplace_back(C->member(I));
    Why = runPinned();
    if (!Why && Work.Staged)
      Why = commitStaged();
  } catch (const std::bad_alloc &) {
    Why = Process.Health.complainOfHostMemory();
  }
  if (Why && Work.hasLostInput())
    endProgram(*Why);
  // This puts back the input of a factorisation that has not succeeded.
  Work.Staged.reset();
  if (Why)
    return Why;

  for (Verifier &Check : Checks) {
    callHost(Check.hostCall());
    CallerState Saved;
    if (Check.agrees())
      continue;
    Check.takeHostResult();
    Why = Reason::Mismatch;
    Process.Health.distrust(*C);
  }
  return Why;
}

/// After a call that ran on the devices. Only an array that is used again would
/// be registered.
void Dispatch::noteGainFromHeap() const try {
  const Reuses &Known = Made->Known;
  if (Process.Counts.Stats.HasPinnedHeap || Process.Here.Opts.Report.empty() ||
      std::ranges::count(Known, Pinning::Pageable, &Reuse::Pages) == 0 ||
      (Past && std::ranges::max(Known, {}, &Reuse::Seen).Seen < 0.5))
    return;
  needAmpleStack([&] {
    Process.Counts.Stats.NanosecondsForHeap +=
        uint64_t(1e9 * Work.Seconds *
                 Process.Policy.shareSavedByHeap(*C, Process.Devices.models(),
                                                 Known, Made->Where));
  });
} catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch)
}

/// After a call that ran where the policy had put it.
void Dispatch::learn(std::optional<double> Seconds) {
  CallerState Saved;
  Process.Policy.settle(*C, *Made, Seconds);
  if (!Made->Why && !Work.Rejected)
    noteGainFromHeap();
  if (Work.Rejected || (!Past && Made->Where.Keeps.none()))
    return;
  const Reuses Hoped = Past.value_or(Reuses());
  PerMatrix<uint32_t> KeptOn{};
  MatrixSet Disappointed;
  for (Operand Op : AllMatrices) {
    const MatrixRef &X = (*C)[Op];
    double Spared = 0;
    for (const Subproblem &P : Work.Parts) {
      KeptOn[Op] |= uint32_t(P.Keeps[Op]) << P.Index;
      Spared += double(P.Saved[Op].Proved + P.Saved[Op].Fingerprinted +
                       P.Saved[Op].InPlace);
    }
    Disappointed[Op] = KeptOn[Op] && (KeptOn[Op] & ~Hoped[Op].KeptOn) == 0 &&
                       Spared < Hoped[Op].Unchanged * X.bytes() / 4;
    // What was not sent this time is still there, if it has not changed.
    if (!X.IsWritten && Hoped[Op].Unchanged > 0.5)
      KeptOn[Op] |= Hoped[Op].KeptOn;
  }
  Process.Operands.note(*C, Hoped, KeptOn, Disappointed);
}

/// Returns true if the thunk has a small-GEMM kernel, and that has taken the
/// call.
bool Dispatch::offerToSmallKernel(Reason Why) {
  abi::SmallGemm *Kernel =
      In.Thunk ? std::atomic_ref(In.Thunk->Small).load() : nullptr;
  if (!Kernel) {
    if (C)
      Account.noteIfSmall(*C);
    return false;
  }
  // A kernel probes the host's integer width, on matrices of its own.
  if (HostScope Inside(HostScope::Open, Routine, nullptr);
      !Kernel(In.Thunk, &In.Frame))
    return false;
  Account.count(
      describe(Why).Kind == ReasonInfo::Failure ? Why : Reason::SmallKernel);
  return true;
}

/// The other ranks offload this call, unless they fail in the same way.
void Dispatch::warnIfApart(Reason Why) const try {
  // These follow from the program, and so are the same in every rank.
  for (Reason Common :
       {Reason::Invalid, Reason::Singular, Reason::NonFinite, Reason::Exiting})
    if (Why == Common)
      return;
  CallerState Saved;
  static std::atomic<bool> Warned;
  if (!solverFits(*C,
                  {.Rates = {}, .Limits = Process.Devices.backend().Limits}) ||
      !Process.Devices.isSolverExpected() || Warned.exchange(true))
    return;
  const char *Name = Routines[Routine].Name.data();
  warn(format("rank %d runs %s on the host (%s), so its %s may differ from "
              "those of ranks that use their GPU; if ranks share such results, "
              "run again with ACCEL_ROUTINES=-%s",
              Process.Here.Self.Global, Name, describe(Why).Name.data(),
              Solver->choice(), Name));
} catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch)
}

std::optional<HostScope::Mode> Dispatch::begin() {
  Proofs::get().begin(In.Thunk, In.Args.exchangesInputs());
  FallbackReason Why = Kept = place();
  Account.setShape(C);
  if (Why && offerToSmallKernel(*Why))
    return std::nullopt;
  Why = Why ? Why : offload();
  if (!Why) {
    learn(Work.Seconds);
  } else if (Work.hasWrittenOutput()) {
    Work.finishOn([this](const Call &Part) { callHost(Part); });
  }
  // It is counted before the host's routine runs, since xerbla may end the
  // program.
  Account.count(Why);
  if (!Why || Work.hasWrittenOutput())
    return std::nullopt;

  if (C && Why != Reason::Small)
    Account.observe(*C);
  if (IsAgreed)
    warnIfApart(*Why);
  if (Work.Rejected || (Made && Made->Predicted > 0 && Made->Why == Why))
    HostStart = Process.now();
  if (Why == Reason::Singular || Why == Reason::NonFinite)
    return HostScope::Exact;
  // The last bits of the products inside can decide a sign or a pivot.
  bool MayOffloadInside =
      Process.Here.Opts.isForced() && Why != Reason::Excluded;
  return IsShared && !MayOffloadInside ? HostScope::SameSide : HostScope::Open;
}

void Dispatch::end(int64_t Returned) {
  // A call that was rejected costs both sides' time. Of the host's own, one
  // that fails may have ended early.
  if (HostStart && (Work.Rejected || In.Args.hasSucceeded(Returned))) {
    Clock::duration Took = Process.now() - *HostStart;
    CallerState Saved;
    learn(Work.Seconds + std::chrono::duration<double>(Took).count());
  }
  Account.trace();
  // What a call has written matters only to the proofs of a site that the pass
  // has made, and only once a device may hold a copy.
  bool Matters = In.Thunk && In.Thunk->Where && Process.Devices.isAnyStarted();
  Proofs::get().end(Matters && C && isWidthKnown() ? &*C : nullptr,
                    Work.Holder);
}

std::optional<SmallCalls::Destination>
Dispatch::destination(bool IsNear) const {
  const bool IsLasting = Kept == Reason::Small || Kept == Reason::Off ||
                         Kept == Reason::Trivial ||
                         (Kept == Reason::Excluded && !Solver);
  if (!IsLasting || !C || hasPanelShape(*C))
    return std::nullopt;
  return Account.destination(*Kept, IsNear);
}

FallbackReason Dispatch::placeBatch() {
  Proofs::get().begin(nullptr, false);
  FallbackReason Why = place();
  if (Why && Made && Made->Why == Why)
    learn(std::nullopt);
  return Why;
}

int64_t Dispatch::offloadBatch(FallbackReason &Why) {
  Why = offload();
  if (!Why)
    learn(Work.Seconds);
  if (!Work.hasWrittenOutput())
    return 0;
  int64_t Completed = 1;
  const Subproblem &Only = Work.Parts.front();
  if (C->Count > 1)
    Completed = Only.Plan.Commits[Only.Committed - 1].Area.Columns.End / C->N;
  else if (Why)
    Work.finishOn([this](const Call &Part) { callHost(Part); });
  const bool IsDevices = C->Count > 1 ? Why != Reason::Mismatch : !Why;
  Process.Counts.Stats.ByRoutine[Routine].BatchedCalls +=
      IsDevices && C->Count > 1 ? Completed : 0;
  Account.setShape(C);
  Account.count(IsDevices ? std::nullopt : Why, Completed);
  Account.trace();
  return Completed;
}

/// The program is about to call the members itself. A prediction has to know
/// that they could have gone together, unless they are too small ever to gain.
void Dispatch::noteBatchForReport() const {
  constexpr int64_t LeastMember = 24 * 24 * 24;
  if (!Process.Counts.IsDetailed || In.Frame.Size < abi::DefaultLimit ||
      In.Frame.Size / C->Count < LeastMember || C->mayOverlap())
    return;
  Profiler::Thread.Offered = CallShape::of(*C).Within;
  Profiler::Thread.MembersDue = C->Count;
}

uint64_t Dispatch::serveBatch() {
  FallbackReason Why = placeBatch();
  // One member's result may be the next one's alpha. And when the pass checks
  // that the loop reads no result, it takes C's stride to have 32 bits.
  if (!C || (*C)[OpC].Ld > UINT32_MAX ||
      In.Args.takesValueFrom((*C)[OpC].span()))
    return 0;
  if (!Why)
    return offloadBatch(Why);
  noteBatchForReport();
  return 0;
}
