//===- DeviceRun.cpp - Running a job on device contexts that it holds -----===//

#include "Execution/Executor.h"

#include "Execution/Stagers.h"
#include "Plan/Timing.h"
#include "Transfer/Recorder.h"

#include <list>

using namespace accel;

namespace {

/// A subproblem's pipeline, and all that it uses.
struct DeviceRun {
  DeviceRun(Subproblem &P, StagedResult *Staged,
            const PooledDevice::Lease &Held, Workers &Threads, bool IsTraced);
  ~DeviceRun();
  DeviceRun(const DeviceRun &) = delete;
  DeviceRun &operator=(const DeviceRun &) = delete;

  /// Gives the times to the trace, and to the judge of page migration.
  void reportTimes(Trace &Timeline);

  Subproblem &P;
  PooledDevice &On;
  Device &Dev;
  const bool IsJudged;
  std::optional<TileStager> ForTiles;
  std::optional<SolverStager> ForSolver;
  std::optional<Recorder> Timer;
  std::optional<Pipeline> Work;
};

} // namespace

DeviceRun::DeviceRun(Subproblem &P, StagedResult *Staged,
                     const PooledDevice::Lease &Held, Workers &Threads,
                     bool IsTraced)
    : P(P), On(*Held.On), Dev(Held.Own->device()),
      IsJudged(On.Pages.isOnTrial() && P.Where.hasHomes() &&
               P.C.Kind == Family::Gemm) {
  DeviceContext &Own = *Held.Own;
  Queues *Target = &Dev;
  Stager *Host = nullptr;
  if (Staged)
    Host = &ForSolver.emplace(P, *Staged, Dev, Threads);
  else
    Host = &ForTiles.emplace(P, &Own, Threads);
  if (IsTraced || IsJudged) {
    Recorder &Between = Timer.emplace(Dev, *Host, On.About.Index);
    Target = &Between;
    Host = &Between;
  }
  Work.emplace(*Target, *Host, P.Plan, Own.pinned(), Own.slotBytes());
}

DeviceRun::~DeviceRun() {
  P.Committed = Work->committed();
  P.HasDownloadedDirectly = Work->hasDownloadedDirectly();
  P.Moved = Work->traffic();
  // The caller's memory is about to be the host's again.
  if (P.Where.Via.direct().any() && P.Committed < P.Plan.Commits.size())
    Dev.quiesce();
}

void DeviceRun::reportTimes(Trace &Timeline) {
  if (!Timer)
    return;
  Timer->select();
  double InKernels = 0, Expected = 0, InPlace = 0;
  for (const TimedSpan &S : Timer->takeSpans()) {
    if (Timeline.isOn())
      Timeline.add(S);
    if (std::string_view(S.Queue) == Recorder::KernelQueue)
      InKernels += S.End - S.Begin;
  }
  if (!IsJudged)
    return;
  for (const Kernel &K : P.Plan.Kernels) {
    const Call One = callOf(K);
    Expected += kernelSeconds(One, On.Rates) + On.Rates.LaunchLatency;
    for (Operand Op : AllMatrices)
      InPlace += P.Saved[Op].InPlace ? One[Op].bytes() : 0;
  }
  On.Pages.judge(InPlace, InKernels, Expected);
}

DeviceContext::Outcome
accel::runOnLeases(Job &Work, std::span<const PooledDevice::Lease> Leases,
                   bool IsAlone, Workers &Threads, Trace &Timeline) {
  // An array's elements are destroyed in reverse, as nested contexts must be.
  std::array<std::optional<ContextGuard>, MaxDevices> Guards;
  std::list<DeviceRun> Runs;
  double Start = now();
  try {
    for (size_t I = 0; I < Leases.size(); ++I) {
      const PooledDevice::Lease &Held = Leases[I];
      Guards[I].emplace(Held.Own->device());
      if (IsAlone)
        Held.On->stripOthers(Held);
      auto Result = Held.Own->prepare(Work.Parts[I], Work.Staged.get(),
                                      Held.On->Pages, IsAlone);
      if (Result != DeviceContext::Ready)
        return Result;
    }

    Start = now();
    std::vector<Pipeline *> Pipelines;
    for (size_t I = 0; I < Leases.size(); ++I) {
      if (Leases.size() > 1)
        Leases[I].Own->device().select();
      Pipelines.push_back(&*Runs.emplace_back(Work.Parts[I], Work.Staged.get(),
                                              Leases[I], Threads,
                                              Timeline.isOn())
                                .Work);
    }
    Pipeline::runTogether(Pipelines,
                          Work.Parts.front().Where.Columns.has_value());
    if (auto &Solver = Runs.front().ForSolver)
      Solver->accept();
  } catch (const Rejection &Error) {
    Work.Rejected = Error.Why;
  }
  Work.Seconds = now() - Start;

  if (Work.Rejected == Reason::Declined) {
    // This throws if the library's error came from a failure of the device.
    Leases.front().Own->device().drain();
    if (!Work.Staged->areInputsSafe())
      Work.Rejected = Reason::NonFinite;
    return DeviceContext::Ready;
  }
  if (Leases.size() == 1 && Work.Parts.front().Cached[OpC])
    Work.Holder = Leases.front().Own;
  for (DeviceRun &Each : Runs)
    Each.reportTimes(Timeline);
  return DeviceContext::Ready;
}
