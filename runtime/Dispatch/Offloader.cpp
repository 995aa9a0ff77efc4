//===- Offloader.cpp - The life of the process's device -------------------===//

#include "Dispatch/Offloader.h"

#include "Core/Message.h"
#include "Dispatch/Caller.h"

#include <cstdlib>
#include <utility>

using namespace accel;

/// When to stop waiting for a lock that may never be released.
static auto afterPatience() {
  return std::chrono::system_clock::now() + std::chrono::seconds(10);
}

void Offloader::complain(const DeviceError &Error) {
  if (Error.Why == Reason::Exiting)
    return;
  Stats.Problem.publish(Error.Message);
  // If a device is required, the same words are about to come as an error.
  if (Error.GpuPresent && !Opts.RequireDevice && !Warned.exchange(true))
    warn("BLAS runs on the host: " + Error.Message);
}

void Offloader::giveUp(const DeviceError &Error) {
  // First, so that whoever sees the loss can also say what caused it.
  complain(Error);
  int None = -1;
  Loss.compare_exchange_strong(None, int(Error.Why));
}

/// Runs \p Work with the device to itself, and turns its errors into refusals.
template <class Function> Refusal Offloader::exclusively(Function Work) {
  if (loss())
    return loss();
  Touched = true;
  std::unique_lock Lock(Mutex, std::defer_lock);
  if (!Opts.isForced() && !Opts.RequireDevice)
    Lock.try_lock(); // Left to choose, a thread does better to compute than
                     // queue.
  else if (Started)
    Lock.lock();
  else // In a constructor, this thread holds the lock that start-up needs.
    Lock.try_lock_until(afterPatience());
  if (!Lock)
    return Reason::Busy;
  if (loss())
    return loss();

  Refusal Result = Reason::NoMemory;
  runWithAmpleStack([&] {
    try {
      Result = Work();
    } catch (const DeviceError &Error) {
      giveUp(Error);
      Result = Error.Why;
    } catch (const std::bad_alloc &) {
      // Work may be in flight, so the device cannot be used again.
      Loss = int(Reason::NoMemory);
    }
  });
  return Result;
}

Refusal Offloader::start() {
  if (Started)
    return loss();
  return exclusively([&]() -> Refusal {
    if (Started)
      return std::nullopt;
    watchForExit();
    auto *New = new Engine(openDevice(Opts.Wanted), Opts.DeviceMemory);
    Stats.Device.publish({New->description().Index, New->description().Name});
    Started = New;
    watchForExit();
    return std::nullopt;
  });
}

Refusal Offloader::run(const Call &C, Engine::Progress &Done) {
  return exclusively([&]() -> Refusal {
    Engine &E = *Started;
    if (isDouble(C.Element) && !E.description().HasDouble) {
      complain({Reason::Unsupported, E.description().Name +
                                         " has no double precision; only the s "
                                         "and c routines can use it"});
      return Reason::Unsupported;
    }
    if (E.run(C, Done, Stats)) {
      if (!std::exchange(HasRun[C.routine()], true))
        watchForExit();
      return std::nullopt;
    }
    if (C.Count > 1) // Its members will be offered one by one.
      return Reason::NoMemory;
    complain({Reason::NoMemory,
              format("%s of %ld x %ld x %ld does not fit in the device and "
                     "pinned memory that can be had; %s",
                     Routines[C.routine()].Name.data(), C.M, C.N, C.K,
                     Opts.DeviceMemory ? "raise ACCEL_DEVICE_MEMORY"
                                       : "run fewer processes on the GPU")});
    return Reason::NoMemory;
  });
}

/// Exit handlers run newest first, and cuBLAS registers its own when it loads
/// and again when it first needs a cache. So ours is registered after each such
/// moment. If libraries' destructors come first, this library's runs it in
/// time.
void Offloader::watchForExit() {
  static Offloader *Self = this;
  std::atexit([] { Self->beforeExit(); });
}

void Offloader::beforeExit() {
  int None = -1;
  // Let another thread's call end before the vendor's library is torn down. It
  // may be this thread's own, if a signal handler called exit, so not for ever.
  if (Loss.compare_exchange_strong(None, int(Reason::Exiting)) &&
      Mutex.try_lock_until(afterPatience()))
    Mutex.unlock();
}

void Offloader::afterForkInChild() {
  // The mutex may be held by a thread that the child does not have.
  if (Touched && !loss())
    Loss = int(Reason::Forked);
}
