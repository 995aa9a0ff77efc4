//===- Offloader.h - The life of the process's device ---------------------===//

#ifndef ACCEL_DISPATCH_OFFLOADER_H
#define ACCEL_DISPATCH_OFFLOADER_H

#include "Dispatch/Engine.h"
#include "Dispatch/Policy.h"

namespace accel {

/// Starts the device when it is first wanted, lends it to one thread at a time,
/// and gives it up for good after a fault, a fork or the start of exit.
class Offloader {
public:
  Offloader(const Options &Opts, Statistics &Stats)
      : Opts(Opts), Stats(Stats) {}

  /// Why there will never again be a device, if that is so.
  Refusal loss() const {
    int Why = Loss;
    return Why < 0 ? Refusal() : Reason(Why);
  }

  /// The engine, once the device has been started.
  const Engine *engine() const { return Started; }

  Refusal start();

  /// On refusal, \p Done says what is left for the host.
  Refusal run(const Call &C, Engine::Progress &Done);

  void giveUp(const DeviceError &Error);

  /// Tells the user of the first problem, and of no later one.
  void complain(const DeviceError &Error);

  void afterForkInChild();

private:
  template <class Function> Refusal exclusively(Function Work);
  void watchForExit();
  void beforeExit();

  const Options &Opts;
  Statistics &Stats;
  std::timed_mutex Mutex;
  std::array<bool, Routines.size()> HasRun{};
  /// Set before Mutex is first taken, so a child that sees it clear is safe.
  std::atomic<bool> Touched = false;
  std::atomic<int> Loss = -1;
  std::atomic<bool> Warned = false;
  /// Never destroyed: vendors' libraries cannot be called at exit.
  std::atomic<Engine *> Started = nullptr;
};

} // namespace accel

#endif // ACCEL_DISPATCH_OFFLOADER_H
