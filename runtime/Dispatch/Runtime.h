//===- Runtime.h - Serving one call ---------------------------------------===//

#ifndef ACCEL_DISPATCH_RUNTIME_H
#define ACCEL_DISPATCH_RUNTIME_H

#include "Core/HostRoutine.h"
#include "Core/ReportFile.h"
#include "Dispatch/Offloader.h"

namespace accel {

/// The state of the process. It is made at the first call and never destroyed,
/// since BLAS may be called from any destructor.
class Runtime {
public:
  static Runtime &get();

  /// Completes the call, on one side or the other. \p IntegerBits is the host
  /// routine's width, or zero while unknown, and is updated if that is learnt.
  void serve(const HostRoutine &Host, unsigned &IntegerBits);

  /// The size below which a thunk should keep this routine's calls to itself.
  uint64_t thunkLimit(size_t Routine) const;

private:
  explicit Runtime(Options Parsed);

  Refusal place(const std::optional<Call> &C, size_t Routine);
  Refusal offload(const HostRoutine &Host, const Call &C);
  void runOnHost(const HostRoutine &Host, const std::optional<Call> &C,
                 Reason Why);
  Outlook outlook(const Operation &Op) const;
  void learn(const Operation &Op, double HostSeconds);
  void count(size_t Routine, Refusal Why);
  void scheduleReport();

  const Options Opts;
  Statistics Stats;
  ReportFile Report;
  Offloader Device;
  const cpu_set_t Cpus = processAffinity();

  /// The best rate that the host has shown for each routine, or zero.
  std::array<std::atomic<double>, Routines.size()> HostRates{};
  /// The seconds that a started device would have saved so far.
  std::atomic<double> Forgone = 0;
  std::atomic<bool> ReportScheduled = false;
  std::atomic<int> ReportsLeft = 64;
  std::atomic<bool> Ending = false;
};

} // namespace accel

#endif // ACCEL_DISPATCH_RUNTIME_H
