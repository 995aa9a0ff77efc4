//===- DeviceHealth.cpp - Faults, and what the user is told of them -------===//

#include "Execution/DeviceHealth.h"

#include "Support/Caller.h"
#include "Support/HostMemory.h"
#include "Support/Message.h"
#include "Thunk/OwnProcess.h"

using namespace accel;

/// Prints \p Error unless \p Said is set, and sets it.
static void sayOnce(std::atomic<bool> &Said, const DeviceError &Error) try {
  if (Said.exchange(true))
    return;
  warn("BLAS runs on the host: " + Error.text());
} catch (const std::bad_alloc &) {
  writeAll(STDERR_FILENO, "accel: warning: BLAS runs on the host: ");
  writeAll(STDERR_FILENO, describe(Error.Why).Explanation);
  writeAll(STDERR_FILENO, "\n");
}

// If a device is required, the same words are about to come as an error.
void DeviceHealth::complain(const DeviceError &Error) {
  Stats.Problem.publish(Error);
  if (Error.GpuPresent && !Opts.RequireDevice)
    sayOnce(Warned, Error);
}

void DeviceHealth::announceLoss(const DeviceError &Error) {
  if (Error.Why == Reason::Exiting)
    return;
  Stats.Loss.publish(Error);
  if (Error.GpuPresent && !Opts.RequireDevice)
    sayOnce(WarnedOfLoss, Error);
}

Reason DeviceHealth::complainOfHostMemory() {
  CallerState Saved;
  // Until the survey, it is not known that the call has missed anything.
  DeviceError Error{Reason::NoMemory, "", "", HasDevices};
  try {
    Error.Cause = "the host was out of memory during a call, and later calls "
                  "will try the GPU again";
    Error.Remedy = "raise the job's memory limit";
  } catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch)
  }
  complain(Error);
  return Reason::NoMemory;
}

Reason DeviceHealth::complainOfWidth(size_t Routine) {
  complain({Reason::UnknownWidth,
            format("cannot tell the integer width of the host's %s",
                   Routines[Routine].Name.data()),
            "is it the standard routine?"});
  return Reason::UnknownWidth;
}

void DeviceHealth::distrust(const Operation &Op) try {
  giveUp({Reason::Mismatch,
          format("the device's %s of %ld x %ld x %ld %s the host's, which was "
                 "used instead",
                 Routines[Op.routine()].Name.data(), Op.M, Op.N, Op.K,
                 isLapack(Op.Kind) ? "had too large a residual, and gave way to"
                                   : "differed from"),
          "have the card checked"});
} catch (const std::bad_alloc &) {
  giveUp({Reason::Mismatch});
}

void DeviceHealth::giveUp(const DeviceError &Error) {
  // First, so that whoever sees the loss can also say what caused it.
  announceLoss(Error);
  HasNoGpu = !Error.GpuPresent;
  int None = -1;
  Loss.compare_exchange_strong(None, int(Error.Why));
}

/// Loading a vendor's libraries takes descriptors and a lot of address space.
static bool isShortOfResources() {
  constexpr int64_t LibraryBytes = int64_t(1) << 30;
  return isShortOfDescriptors() || spareAddressSpace() < LibraryBytes;
}

bool DeviceHealth::postpone(const DeviceError &Error, bool IsQuiet) {
  if (!isShortOfResources())
    return false;
  Postponed = int(Error.Why);
  if (IsQuiet)
    return true;
  DeviceError Cause = Error;
  if (isShortOfDescriptors() && Error.Why != Reason::NoDevice)
    Cause = {Error.Why,
             "the GPU cannot be started while the process has so few free file "
             "descriptors",
             "raise ulimit -n", Error.GpuPresent};
  complain(Cause);
  HasNoGpu = !Error.GpuPresent;
  return true;
}

FallbackReason DeviceHealth::postponement() const {
  int Why = Postponed;
  return Why >= 0 && isShortOfResources() ? Reason(Why) : FallbackReason();
}

FallbackReason
DeviceHealth::guard(const std::function<FallbackReason()> &Work) {
  return loss() ? loss() : attempt(Work);
}

void DeviceHealth::cleanUp(const std::function<void()> &Work) {
  attempt([&] {
    Work();
    return FallbackReason();
  });
}

FallbackReason
DeviceHealth::attempt(const std::function<FallbackReason()> &Work) {
  Touched = true;
  FallbackReason Result;
  bool IsOutOfMemory = false;
  auto Run = [&] {
    try {
      Result = Work();
    } catch (const DeviceError &Error) {
      giveUp(Error);
      Result = Error.Why;
    } catch (const std::bad_alloc &) {
      IsOutOfMemory = true;
    }
  };
  if (!runWithAmpleStack(std::ref(Run)) || IsOutOfMemory)
    return complainOfHostMemory();
  return Result;
}

void DeviceHealth::noteDevicesFound() {
  HasNoGpu = false;
  HasDevices = true;
}

bool DeviceHealth::beginExit() {
  int None = -1;
  Loss.compare_exchange_strong(None, int(Reason::Exiting));
  return !IsForked && !HasDrained.exchange(true);
}

void DeviceHealth::afterForkInChild() {
  // A lock may be held by a thread that the child does not have.
  IsForked = Touched;
  if (Touched && !loss())
    Loss = int(Reason::Forked);
}
