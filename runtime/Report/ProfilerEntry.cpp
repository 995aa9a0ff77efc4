//===- ProfilerEntry.cpp - Counting and timing one call -------------------===//

#include "Report/NarrowPanels.h"
#include "Report/Profiler.h"
#include "Small/Cpu.h"
#include "Small/Shapes.h"
#include "Support/Caller.h"

using namespace accel;
using namespace std::chrono;

Profiler::Entry::Entry(Profiler &Owner, size_t Routine, abi::Thunk *Thunk,
                       uint8_t Depth)
    : Owner(Owner), Routine(Routine), Depth(Depth) {
  const bool IsReported = !Owner.Opts.Report.empty();
  if (IsReported && Thunk && Thunk->Where)
    Site = Owner.Stats.BySite.find(*Thunk->Where, Routine, Thunk->SiteNotes);
  if (IsReported || Owner.Timeline.isOn()) {
    Before = Thread.Charged;
    Start = Clock::now();
  }
}

void Profiler::Entry::chargeRows(nanoseconds Own) const {
  __extension__ using Wide = unsigned __int128;
  const std::span All(Shares.data(), ShareCount);
  Wide Sum = 0;
  for (const Share &Each : All)
    Sum += Each.Volume;
  for (const Share &Each : All)
    *Each.Time += ShareCount == 1
                      ? Own.count()
                      : uint64_t(Wide(Own.count()) * Each.Volume / Sum);
}

/// What the thread has charged since the call began went to nested calls. A
/// stack of entries would say the same, until xerbla jumped out of one.
Profiler::Entry::~Entry() {
  if (!Site && !Row && !IsCandidate && !IsNarrowPanel)
    return;
  const Clock::time_point End = Clock::now();
  const nanoseconds Whole = End - Start;
  auto Charge = [&](nanoseconds Charges::*Kind) {
    const nanoseconds Nested = Thread.Charged.*Kind - Before.*Kind;
    // A coroutine may have come back on another thread.
    const nanoseconds Own = std::clamp(Whole - Nested, {}, Whole);
    Thread.Charged.*Kind += Own;
    return Own;
  };
  if (Site)
    Site->Nanoseconds += Charge(&Charges::Sites).count();
  const nanoseconds Own = Charge(&Charges::Routines);
  if (IsCandidate)
    Owner.Stats.ByRoutine[Routine].SmallCandidates.Nanoseconds += Own.count();
  if (IsNarrowPanel)
    Owner.Stats.NarrowPanels.Nanoseconds += Own.count();
  if (!Row)
    return;
  chargeRows(Own);
  if (isLapack(Routines[Routine].Kind))
    Row->NestedNanoseconds += (Whole - Own).count();
  if (Past)
    Owner.Operands.note(*Observed, *Past, *Row);
  Owner.refreshIfDue(End);
}

void Profiler::Entry::setShape(const std::optional<Call> &C) {
  if (C && (Owner.IsDetailed || Owner.Timeline.isOn())) {
    Shape = CallShape::of(*C);
    if (Thread.MembersDue)
      Shape->Within = Thread.Offered;
  }
  Thread.MembersDue -= Thread.MembersDue ? 1 : 0;
  if (C && !Owner.Opts.Report.empty() && isNarrowPanel(*C, Owner.From.Self)) {
    IsNarrowPanel = true;
    ++Owner.Stats.NarrowPanels.Calls;
  }
}

void Profiler::Entry::noteIfSmall(const Call &C) {
  if (Owner.Opts.Report.empty())
    return;
  static const small::CpuFeatures Cpu = small::askCpu();
  IsCandidate =
      C.Kind == Family::Gemm && !C.isTrivial() && Cpu.HasBasic &&
      small::takes({C.Element, C.TransA != Trans::None, C.TransB != Trans::None,
                    C.M, C.N, C.K, C[OpA].Ld, C[OpB].Ld, C[OpC].Ld},
                   Cpu.HasAvx512) &&
      !C.mayOverlap();
  if (IsCandidate)
    ++Owner.Stats.ByRoutine[Routine].SmallCandidates.Calls;
}

void Profiler::Entry::count(FallbackReason Why, uint64_t Calls) {
  if (Site)
    (Why ? Site->HostCalls : Site->DeviceCalls) += Calls;
  Outcome = Why;
  if (!Owner.Opts.Report.empty() || Owner.Timeline.isOn()) {
    Owner.Stats.count(Routine, Why, Calls);
    Owner.scheduleReport();
  }
  if (Owner.IsDetailed) {
    Shapes::Key Called{Routine, Shape.value_or(CallShape{.IsHostOnly = true}),
                       Depth};
    for (Reason Final : {Reason::Overlap, Reason::Rounding, Reason::Singular,
                         Reason::NonFinite, Reason::Redo, Reason::SameSide})
      Called.Shape.IsHostOnly |= Why == Final;
    Row = &Owner.Stats.ByShape.rowFor(Called);
    Shapes::Counter &Time = Row->count(Called.Shape, !Why, Calls);
    const auto [M, N, K] = Called.Shape.Sizes;
    if (ShareCount < Shares.size())
      Shares[ShareCount++] = {&Time, 1};
    Shares[ShareCount - 1].Volume += Calls * M * N * K / 2;
  }
  if (Why && describe(*Why).Kind == ReasonInfo::Failure)
    Owner.requireDevice(*Why);
}

void Profiler::Entry::observe(const Call &C) {
  if (!Row || Row->Id.Shape.IsHostOnly)
    return;
  Observed = &C;
  Past = Owner.Operands.recall(C);
}

void Profiler::Entry::trace() const {
  // With a report, small calls come this way too, and would drown the rest.
  if (!Owner.Timeline.isOn() || !Shape || Outcome == Reason::Small ||
      Outcome == Reason::SmallKernel)
    return;
  CallerState Saved;
  Owner.Timeline.add(
      {Routines[Routine].Name.data(), secondsOf(Start), now(), Shape->Sizes});
}

SmallCalls::Destination Profiler::Entry::destination(Reason Why,
                                                     bool IsShared) const {
  const CallShape Like = Shape.value_or(CallShape());
  return {Routine,
          Why,
          Like,
          Site,
          Row && IsShared
              ? &Owner.Stats.ByShape.rowFor({Routine, Like, Depth}, IsShared)
              : Row,
          IsCandidate};
}
