//===- Executor.cpp - Running a job on its devices ------------------------===//

#include "Execution/Executor.h"

#include "Support/Message.h"

using namespace accel;

using Lease = PooledDevice::Lease;

/// After a call that was abandoned half way, although the devices are sound.
static void recover(std::span<const Lease> Leases) {
  for (const Lease &L : Leases) {
    ContextGuard Entered(L.Own->device());
    L.Own->device().drain();
    L.Own->strip();
  }
}

/// Runs the job with one context of each device. The parts' indices ascend, so
/// threads cannot deadlock.
static FallbackReason attempt(Job &Work, DevicePool &Pool, Trace &Timeline,
                              PooledDevice::Need Wanted, bool MayWait,
                              DeviceContext::Outcome &Result) {
  std::vector<Lease> Leases;
  for (const Subproblem &P : Work.Parts) {
    // Left to choose, a thread does better to compute than to queue.
    if (!Leases.emplace_back(Pool[P.Index].lease(Wanted, MayWait)).Own)
      return Reason::Busy;
    if (Leases.back().IsNew)
      Pool.watchForExit();
  }
  // A failure is dealt with while the contexts are still held. Work may be in
  // flight and cached copies half written, so no other thread may get to them.
  return Pool.Health.guarded([&]() -> FallbackReason {
    try {
      Result = runOnLeases(Work, Leases, Wanted == PooledDevice::AllContexts,
                           Pool.threads(), Timeline);
    } catch (const std::bad_alloc &) {
      recover(Leases);
      throw;
    } catch (const DeviceError &Error) {
      if (Error.Why != Reason::NoMemory)
        throw;
      recover(Leases);
      Pool.Health.complain(Error);
      return Reason::NoMemory;
    }
    if (Result != DeviceContext::Ready)
      return Reason::TooLarge;
    if (Pool.noteRun(Work.Parts.front().C.routine()) ||
        std::ranges::any_of(Leases, &Lease::IsNew))
      Pool.watchForExit();
    return Work.Rejected;
  });
}

/// Why the devices cannot take the job, as far as that shows without running
/// it.
static FallbackReason prepare(Job &Work, DevicePool &Pool) {
  const Call &C = Work.Parts.front().C;
  for (const Subproblem &P : Work.Parts) {
    if (const DeviceInfo &About = Pool[P.Index].About;
        isDouble(C.Element) && !About.HasDouble) {
      Pool.Health.complain({Reason::Unsupported,
                            About.Name + " has no double precision",
                            "only the s and c routines can use it"});
      return Reason::Unsupported;
    }
  }
  try {
    if (familyOf(C.Kind).solver())
      Work.Staged = std::make_unique<StagedResult>(
          C, Work.Parts.front().Where.Via, Pool.Here.Opts.Verify,
          Pool.Here.Self.LocalCount, Pool.threads());
  } catch (const std::bad_alloc &) {
    return Reason::TooLarge;
  }
  return std::nullopt;
}

FallbackReason accel::execute(Job &Work, DevicePool &Pool, Trace &Timeline,
                              bool MustWait) {
  if (FallbackReason Why = prepare(Work, Pool))
    return Why;
  FallbackReason Why = Pool.Health.guarded([&] {
    DeviceContext::Outcome Result = DeviceContext::NoRoom;
    auto Attempt = [&](PooledDevice::Need Wanted) {
      return attempt(Work, Pool, Timeline, Wanted, Pool.mayWait(MustWait),
                     Result);
    };
    // Starting a context needs the loader's lock, which a thread that waits for
    // one of ours may hold.
    FallbackReason First =
        Attempt(Work.Parts.size() > 1 ? PooledDevice::StartedContext
                                      : PooledDevice::AnyContext);
    // If other contexts have the memory, the job gets its devices to itself.
    return Result == DeviceContext::Crowded ? Attempt(PooledDevice::AllContexts)
                                            : First;
  });
  for (const Subproblem &P : Work.Parts) {
    Pool.Stats.ByDevice[P.Index].Calls += Why || Work.Staged ? 0 : P.C.Count;
    Pool.Stats.addTraffic(P.Moved, P.Saved);
  }
  if (Why == Reason::Declined)
    Pool.distrustSolver(Work.Parts.front().Index);
  // A solver has to fit whole, so that it does not is no failure.
  if (Why != Reason::TooLarge || Work.Staged)
    return Why;
  // A batch's members will be offered one by one.
  if (const Call &C = Work.Parts.front().C; C.Count == 1)
    Pool.Health.complain(
        {Reason::NoMemory,
         format("%s of %ld x %ld x %ld does not fit in the device and pinned "
                "memory that can be had",
                Routines[C.routine()].Name.data(), C.M, C.N, C.K),
         Pool.Here.Opts.DeviceMemory ? "raise ACCEL_DEVICE_MEMORY"
                                     : "run fewer processes on the GPU"});
  return Reason::NoMemory;
}
