//===- DevicePool.cpp - Finding and starting the process's devices --------===//

#include "Execution/DevicePool.h"

#include "Device/Backends.h"
#include "Support/Caller.h"
#include "Support/Json.h"
#include "Support/LastThread.h"
#include "Support/Message.h"

#include <cstdlib>

using namespace accel;

/// The pool whose calls are waited for at exit.
static std::atomic<DevicePool *> Watched;

DevicePool::~DevicePool() { Watched = nullptr; }

Profile DevicePool::ratesOf(const Profile &Nominal, int Sharers) const {
  if (!Here.Saved)
    return asSeenBy(Nominal, Here.Cores, Sharers);
  Profile Measured = Here.Saved->Device;
  Measured.EmulatedFlops = Nominal.EmulatedFlops;
  return asSeenBy(Measured, Here.Cores, Sharers, Here.Saved->Threads);
}

bool DevicePool::isAnyStarted() const {
  return std::ranges::any_of(all(), &PooledDevice::isStarted);
}

const Backend &DevicePool::backend() const {
  if (isSurveyed())
    return *Devices[0]->About.Api;
  return *(Here.Chosen ? Here.Chosen : Backends.front());
}

std::vector<DeviceModel> DevicePool::models() const {
  // Loading the libraries is about half of it, and is done once.
  double StartUp = (Here.Saved ? Here.Saved->StartUp : StartUpSeconds) /
                   (isAnyStarted() ? 2 : 1);
  std::vector<DeviceModel> Result;
  for (const auto &Each : all())
    Result.push_back({Each->Rates, Each->memory(),
                      Each->isStarted() ? 0 : StartUp, Each->Pages.isUsable(),
                      Each->IsUsable, Each->Solver, backend().Limits});
  for (DeviceModel &Each : Result)
    Pins.correct(Each.Rates);
  if (Result.empty()) // Nodes seldom have more than four.
    Result.push_back({ratesOf({}, int(divideCeil(Here.Self.LocalCount, 4))),
                      INT64_MAX, StartUp, false, true, SolverState::Unloaded,
                      backend().Limits});
  return Result;
}

void DevicePool::findDevices() {
  ServiceThreads Starting(backend().IsDriverThread);
  watchForExit();
  auto [Own, Sharers] = bindDevices(listDevices(Here.Chosen), Here);
  watchForExit();
  if (Here.Saved &&
      Here.Saved->QuotedDevice != json::Value(Own.front().Name).text())
    warn("ACCEL_PROFILE was measured on " + Here.Saved->QuotedDevice +
         ", and this is " + Own.front().Name + "; run accel bench here");
  if (!CanFingerprint && Here.Opts.Residency == ResidencyMode::Always)
    warn("ACCEL_RESIDENCY has no effect, since accel was built "
         "without xxHash");

  if (!Threads)
    Threads = std::make_unique<Workers>(processAffinity(),
                                        Workers::countFor(Here.Cores));
  for (size_t I = 0; I < Own.size(); ++I) {
    auto Total = double(Own[I].TotalMemory);
    // Each rank's context takes some hundreds of megabytes too.
    double Cap = Sharers > 1 ? Total / Sharers * 0.7 : Total;
    Cap -= std::min(double(Own[I].LibraryBytes), Cap / 2);
    if (Here.Opts.DeviceMemory)
      Cap = Here.Opts.DeviceMemory->bytesOf(Total);
    Devices[I] = std::make_unique<PooledDevice>(
        Own[I], ratesOf(Own[I].Rates, Sharers), int64_t(std::min(Cap, Total)),
        Here.Opts.DeviceMemory.has_value(),
        /*MustRepeat=*/Here.Saved || Here.Opts.Threshold);
  }
  Health.noteDevicesFound();
  Count = Own.size();
}

FallbackReason DevicePool::survey(bool MustWait) {
  return Health.guarded([&]() -> FallbackReason {
    std::unique_lock Lock(Surveying, std::defer_lock);
    if (!(mayWait(MustWait) ? Lock.try_lock_until(afterPatience())
                            : Lock.try_lock()))
      return Reason::Busy;
    if (isSurveyed() || Health.loss())
      return Health.loss();
    if (FallbackReason Why = Health.postponement())
      return Why;
    try {
      findDevices();
    } catch (const DeviceError &Error) {
      if (!Health.postpone(Error))
        throw;
      return Error.Why;
    }
    return std::nullopt;
  });
}

FallbackReason DevicePool::start(size_t Index, bool MustWait) {
  PooledDevice &Wanted = *Devices[Index];
  if (Wanted.isStarted())
    return Health.loss();
  return Health.guarded([&]() -> FallbackReason {
    if (FallbackReason Why = Health.postponement())
      return Why;
    try {
      ServiceThreads Starting(backend().IsDriverThread);
      if (!Wanted.lease(PooledDevice::AnyContext, mayWait(MustWait)).Own)
        return Reason::Busy;
    } catch (const DeviceError &Error) {
      if (Health.postpone(Error))
        return Error.Why;
      FirstError.publish(Error);
      Wanted.IsUsable = false;
      if (std::ranges::none_of(
              all(), [](const auto &C) { return C->IsUsable.load(); }))
        throw DeviceError(FirstError.get() ? *FirstError.get() : Error);
      // On a shared node, devices that other jobs hold are no fault.
      if (!Here.Opts.Devices.empty() || Error.Why != Reason::DeviceInUse)
        warn(format("device %d is left out: %s", Wanted.About.Index,
                    Error.text().c_str()));
      return std::nullopt;
    }
    Pins.start(Wanted.About);
    watchForExit();
    Stats.ByDevice[Index].Name.publish(
        {Wanted.About.Index, Wanted.About.Name, Wanted.About.Address});
    return std::nullopt;
  });
}

FallbackReason DevicePool::choose(
    const std::function<Decision(std::vector<DeviceModel>)> &Decide,
    std::unique_ptr<Decision> &Made, bool MustWait) {
  CallerState Saved;
  if (Health.loss() == Reason::Forked)
    Health.announceLoss(
        {Reason::Forked,
         "this process was forked after its parent had started the "
         "device",
         "start workers with exec or spawn"});
  for (;;) {
    std::vector<DeviceModel> Models = models();
    auto Usable = std::ranges::find_if(Models, &DeviceModel::IsUsable);
    if (Health.loss() || Usable == Models.end())
      return Health.loss().value_or(Reason::Busy);
    const Partition First{size_t(Usable - Models.begin()), {}};
    Made = std::make_unique<Decision>(Decide(std::move(Models)));
    // A job that requires a device should learn early that it has none.
    if (Made->Why && (!Here.Opts.RequireDevice || isAnyStarted()))
      return Made->Why;

    if (!isSurveyed()) {
      if (FallbackReason Why = survey(MustWait))
        return Why;
      continue;
    }
    bool IsReady = !Made->Why;
    for (const Partition &S :
         IsReady ? Made->Where.partitions() : std::span(&First, 1)) {
      if (FallbackReason Why = start(S.Index, MustWait))
        return Why;
      IsReady &= Devices[S.Index]->isStarted();
    }
    if (IsReady)
      return std::nullopt;
  }
}

FallbackReason DevicePool::startSolver(size_t Index) {
  PooledDevice &Wanted = *Devices[Index];
  if (Wanted.Solver == SolverState::Loaded)
    return std::nullopt;
  return Health.guarded([&]() -> FallbackReason {
    if (Health.postponement())
      return Reason::NoSolver;
    try {
      loadSolver(Wanted.About);
    } catch (const DeviceError &Error) {
      if (Error.Why != Reason::NoLibrary &&
          Error.Why != Reason::MissingSymbol && Error.Why != Reason::NoBackend)
        throw;
      if (!Health.postpone(Error, /*IsQuiet=*/true))
        Wanted.Solver = SolverState::Absent;
      if (!WarnedOfSolver.exchange(true))
        warn("LAPACK runs on the host: " + Error.text());
      return Reason::NoSolver;
    }
    watchForExit();
    Wanted.Solver = SolverState::Loaded;
    return std::nullopt;
  });
}

void DevicePool::distrustSolver(size_t Index) {
  constexpr int MaxErrors = 8;
  if (++Devices[Index]->SolverErrors >= MaxErrors)
    Devices[Index]->Solver = SolverState::Absent;
  if (!WarnedOfSolver.exchange(true))
    warn(format("LAPACK runs on the host: %s returned an error; %s",
                backend().SolverName, backend().SolverRemedy));
}

/// Exit handlers run newest first, and a vendor's BLAS registers its own when
/// it loads and again when it first needs a cache. So ours is registered after
/// each such moment. If libraries' destructors come first, this library's runs
/// it in time.
void DevicePool::watchForExit() {
  Watched = this;
  // Lets other threads' calls end before the vendor's library is torn down.
  std::atexit([] {
    DevicePool *Self = Watched;
    if (!Self || !Self->Health.beginExit())
      return;
    if (Self->Surveying.try_lock_until(afterPatience()))
      Self->Surveying.unlock();
    for (const auto &Each : Self->all())
      Each->drain();
    Self->Pins.drain();
  });
}
