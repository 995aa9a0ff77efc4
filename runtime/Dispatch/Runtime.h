//===- Runtime.h - Serving one call ---------------------------------------===//

#ifndef ACCEL_DISPATCH_RUNTIME_H
#define ACCEL_DISPATCH_RUNTIME_H

#include "Dispatch/Offloader.h"
#include "Dispatch/Tally.h"

namespace accel {

/// The state of the process. It is made at the first call and never destroyed,
/// since BLAS may be called from any destructor.
class Runtime {
public:
  static Runtime &get();

  /// Completes the call, on one side or the other.
  void serve(Request &Wanted);

  /// Offloads a batch if that pays. Returns how many members are complete; the
  /// program calls the others itself.
  uint64_t serveBatch(Request &Wanted);

  /// The size below which a thunk should keep this routine's calls to itself.
  uint64_t thunkLimit(size_t Routine) const;

private:
  explicit Runtime(Options Parsed);

  Refusal place(const std::optional<Call> &C, size_t Routine);
  Refusal decide(Request &Wanted, std::optional<Call> &C);
  Refusal offload(const HostRoutine &Host, const Call &C,
                  Engine::Progress &Done);
  void runOnHost(const HostRoutine &Host, const std::optional<Call> &C,
                 Reason Why);
  Outlook outlook(const Operation &Op) const;
  void learn(const Operation &Op, double HostSeconds);

  const Options Opts;
  Tally Counts;
  Offloader Device;
  const cpu_set_t Cpus = processAffinity();

  /// The best rate that the host has shown for each routine, or zero.
  std::array<std::atomic<double>, Routines.size()> HostRates{};
  /// The seconds that a started device would have saved so far.
  std::atomic<double> Forgone = 0;
};

} // namespace accel

#endif // ACCEL_DISPATCH_RUNTIME_H
