//===- Tally.cpp - Counting calls, and reporting at exit ------------------===//

#include "Dispatch/Tally.h"

#include "Core/Message.h"
#include "Core/Report.h"
#include "Dispatch/Caller.h"
#include "Small/Shapes.h"

#include <cstdlib>
#include <unistd.h>

using namespace accel;

Tally::Entry::Entry(Tally &Owner, const Request &Wanted)
    : Owner(Owner), Routine(Wanted.routine()) {
  if (!Owner.Opts.Report.empty() && Wanted.Thunk && Wanted.Thunk->Where)
    Site = Owner.Stats.BySite.find(*Wanted.Thunk->Where, Routine,
                                   Wanted.Thunk->SiteNotes);
  if (Site || Owner.Timeline.isOn())
    Start = Clock::now();
}

Tally::Entry::~Entry() {
  if (Site)
    Site->Nanoseconds += std::chrono::nanoseconds(Clock::now() - Start).count();
}

void Tally::Entry::count(Refusal Why, uint64_t Calls) {
  if (Site)
    (Why ? Site->HostCalls : Site->DeviceCalls) += Calls;
  Outcome = Why;
  if (!Owner.Opts.Report.empty() || Owner.Timeline.isOn()) {
    Owner.Stats.count(Routine, Why, Calls);
    Owner.scheduleReport();
  }
  if (Why && describe(*Why).Kind == ReasonInfo::Failure)
    Owner.requireDevice(*Why);
}

void Tally::Entry::trace(const std::optional<Call> &C) const {
  // With a report, every small call comes this way, and would drown the rest.
  if (!Owner.Timeline.isOn() || !C || Outcome == Reason::Small ||
      Outcome == Reason::SmallKernel)
    return;
  CallerState Saved;
  Owner.Timeline.add({Routines[Routine].Name.data(),
                      secondsOf(Start),
                      now(),
                      {C->M, C->N, C->K}});
}

static bool cpuHasKernels() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return true;
#endif
}

void Tally::noteIfSmall(const Call &C) {
  auto IsCrowded = [&](Operand Op) {
    return small::crowdsCache(
        C.Element, Op == OpC, C.Matrices[Op].Ld * sizeOf(C.Element),
        C.shape(Op).Rows * sizeOf(C.Element), C.shape(Op).Columns);
  };
  if (!Opts.Report.empty() && C.Kind == Family::Gemm && !C.isTrivial() &&
      cpuHasKernels() &&
      small::wins(C.Element, C.TransA != Trans::None, C.TransB != Trans::None,
                  C.M, C.N, C.K) &&
      (small::isBrief(C.M, C.N, C.K) ||
       std::ranges::none_of(AllOperands, IsCrowded)) &&
      !C.mayOverlap())
    ++Stats.ByRoutine[C.routine()].SmallCandidates;
}

void Tally::afterForkInChild() {
  Stats.clearCounts();
  CallsWritten = 0;
  Timeline.afterForkInChild();
}

void Tally::requireDevice(Reason Why) {
  // Calls made by the exit handlers that follow are let through.
  if (!Opts.RequireDevice || Ending.exchange(true))
    return;
  const std::string *Problem = Stats.Problem.get();
  printMessage("error", "ACCEL_REQUIRE_DEVICE is set, but " +
                            (Problem ? *Problem
                                     : std::string(describe(Why).Explanation)));
  std::exit(EXIT_FAILURE);
}

void Tally::writeReport() {
  uint64_t Calls = Stats.calls();
  if (CallsWritten.exchange(Calls) == Calls)
    return;
  if (Opts.Report == "stderr")
    writeAll(STDERR_FILENO, renderTable(Stats));
  else if (ReportFile.isWanted())
    ReportFile.replace(renderJson(Stats));
  Timeline.write();
}

/// A call from an exit handler or a destructor may come after the report has
/// been written. glibc runs handlers that are registered during exit, so such a
/// call schedules it again. The count stops a busy thread from delaying exit.
void Tally::scheduleReport() {
  if (ReportScheduled || ReportScheduled.exchange(true) || --ReportsLeft < 0)
    return;
  on_exit(
      [](int, void *Argument) {
        auto &Self = *static_cast<Tally *>(Argument);
        Self.ReportScheduled = false;
        Self.writeReport();
      },
      this);
}
