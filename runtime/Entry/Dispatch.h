//===- Dispatch.h - The life cycle of a call ------------------------------===//

#ifndef ACCEL_ENTRY_DISPATCH_H
#define ACCEL_ENTRY_DISPATCH_H

#include "Entry/Arguments.h"
#include "Entry/HostScope.h"
#include "Entry/Runtime.h"

namespace accel {

/// A call, as a thunk brings it.
struct IncomingCall {
  Arguments Args;
  /// The routine that the plain link would have called.
  void *Host;
  /// Its integer width, or zero while that is unknown.
  unsigned IntegerBits;
  /// Null if the thunk is of the first version.
  abi::Thunk *Thunk;
  const abi::Frame &Frame;
  /// Set if it is part of a call that has to stay wholly on the host.
  FallbackReason Inherited{};
  /// Set if the call is the first of a batch.
  const hooks::Batch *Members = nullptr;
  /// Set if just these members of a batch routine's call are meant.
  const Call *Piece = nullptr;
};

/// Decodes a call of BLAS or LAPACK, places it, has it carried out, learns from
/// it and counts it.
class Dispatch {
public:
  Dispatch(Runtime &Process, IncomingCall &In);

  /// Completes the call, or returns the mode in which the host's routine is to
  /// be called as it came. Either way end must follow, with what that returns.
  std::optional<HostScope::Mode> begin();
  void end(int64_t Returned);

  /// In place of those two: offloads a batch if that pays. Returns how many
  /// members are complete; the program calls the others itself.
  uint64_t serveBatch();
  /// Its two halves. The second sets \p Why if the batch is not all complete,
  /// and counts only the members that are.
  FallbackReason placeBatch();
  int64_t offloadBatch(FallbackReason &Why);

  /// Once the call has been counted: why it ran on the host, if it did.
  FallbackReason outcome() const { return Account.outcome(); }

  /// After end: where later calls with the same key are to be counted, if all
  /// of them are sure to stay on the host for the same reason.
  std::optional<SmallCalls::Destination> destination(bool IsNear) const;

private:
  void noteBatchForReport() const;
  bool isWidthKnown();
  FallbackReason screenCall();
  Decision decide(std::vector<DeviceModel> Devices, bool MustOffload);
  FallbackReason choose();
  FallbackReason place();
  FallbackReason offload();
  FallbackReason prepareSolver();
  FallbackReason runPinned();
  [[noreturn]] void endProgram(Reason Why);
  FallbackReason commitStaged();
  void noteGainFromHeap() const;
  void callHost(const Call &Part) const;
  void learn(std::optional<double> Seconds);
  bool offerToSmallKernel(Reason Why);
  void warnIfApart(Reason Why) const;

  Runtime &Process;
  IncomingCall &In;
  const size_t Routine;
  /// Null for a tiled family.
  const SolverFamily *const Solver;
  /// Absent if the arguments are invalid, or a workspace query.
  std::optional<Call> C;
  Profiler::Entry Account;
  /// Why placement has kept it on the host, if it has.
  FallbackReason Kept;
  std::optional<bool> IsWidthIrrelevant;
  /// Whether other ranks may make the same call and need the same result, and
  /// whether they all try to offload it.
  bool IsShared = false, IsAgreed = false;
  /// Set if the policy was asked. It is on the heap because a small-GEMM kernel
  /// runs below this object, and the two are promised to fit 16 KiB of stack.
  std::unique_ptr<Decision> Made;
  /// Set if the policy was told of the operands' past.
  std::optional<Reuses> Past;
  bool WantsPast = false;
  Job Work;
  /// Set while the host's routine is being timed.
  std::optional<Clock::time_point> HostStart;
};

} // namespace accel

#endif // ACCEL_ENTRY_DISPATCH_H
