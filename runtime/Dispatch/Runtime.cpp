//===- Runtime.cpp - Serving one call -------------------------------------===//
//
// The host's routine is never called with a lock held or inside a CallerState:
// it may come back through another thunk, or never return, and it is entitled
// to the caller's floating-point modes.
//
//===----------------------------------------------------------------------===//

#include "Dispatch/Runtime.h"

#include "Core/Message.h"
#include "Core/WidthProbe.h"
#include "Dispatch/Caller.h"
#include "Dispatch/Verifier.h"

#include <deque>
#include <sys/auxv.h>
#include <unistd.h>

using namespace accel;

static Options readOptions() {
  std::vector<std::string> Warnings;
  Options Opts =
      parseOptions(getauxval(AT_SECURE) ? nullptr : environ, Warnings);
  for (const std::string &Warning : Warnings)
    warn(Warning);
  return Opts;
}

Runtime::Runtime(Options Parsed)
    : Opts(std::move(Parsed)), Counts(Opts), Device(Opts, Counts.Stats) {}

Runtime &Runtime::get() {
  // Unlike the guard of a static, pthread_once survives a fork in its midst.
  static pthread_once_t Once = PTHREAD_ONCE_INIT;
  static Runtime *Instance;
  pthread_once(&Once, [] {
    CallerState Saved;
    Instance = new Runtime(readOptions());
    pthread_atfork(nullptr, nullptr, [] {
      Instance->Device.afterForkInChild();
      Instance->Counts.afterForkInChild();
    });
  });
  return *Instance;
}

uint64_t Runtime::thunkLimit(size_t Routine) const {
  if (!Opts.Report.empty())
    return 0;
  return Device.loss() ? abi::NoLimit : sizeLimit(Opts, Routine);
}

Outlook Runtime::outlook(const Operation &Op) const {
  Outlook Known{HostRates[Op.routine()], {}};
  // No BLAS spreads a GEMM of a batch's usual size over its threads.
  if (Op.Count > 1 && Op.M * Op.N * Op.K <= 64 * 64 * 64)
    Known.HostRate = assumedHostRate(Op.Element, 1);
  if (Known.HostRate == 0)
    Known.HostRate = assumedHostRate(Op.Element, std::max(CPU_COUNT(&Cpus), 1));
  if (const Engine *Started = Device.engine()) {
    Known.Rates = Started->rates();
    Known.DeviceMemory = Started->memoryCap();
  } else {
    Known.Rates.PackRate = expectedPackRate(Cpus);
    Known.UnpaidStartUp = StartUpSeconds - Forgone;
  }
  return Known;
}

void Runtime::learn(const Operation &Op, double HostSeconds) {
  CallerState Saved;
  std::atomic<double> &Best = HostRates[Op.routine()];
  Best = std::max(Best.load(), hostWork(Op) / std::max(HostSeconds, 1e-9));
  if (!Device.engine())
    Forgone += std::max(HostSeconds - deviceSeconds(Op, outlook(Op)), 0.0);
}

/// Decides where the call is to run, and starts the device if that is there.
Refusal Runtime::place(const std::optional<Call> &C, size_t Routine) {
  if (Refusal Why = screen(C, Routine, Opts); Why || !C)
    return Why;
  // Interval arithmetic relies on directed rounding, which no device honours.
  if (!Opts.isForced() && !roundsToNearest())
    return Reason::Rounding;

  CallerState Saved;
  if (Device.loss() == Reason::Forked)
    Device.complain({Reason::Forked,
                     "this process was forked after its parent had started the "
                     "device; start workers with exec or spawn"});
  // A job that requires a device should learn early that it has none.
  bool Wanted = Opts.isForced() || Opts.RequireDevice || Device.loss();
  if (!Wanted && !Device.engine())
    if (Refusal Why = weigh(*C, outlook(*C)))
      return Why;
  if (Refusal Why = Device.start())
    return Why;
  return Opts.isForced() ? std::nullopt : weigh(*C, outlook(*C));
}

/// Decodes and places a call. The true integer width is found only for a call
/// that is about to leave.
Refusal Runtime::decide(Request &Wanted, std::optional<Call> &C) {
  C = Wanted.decode();
  Refusal Why = place(C, Wanted.routine());
  if (!C || Why || Wanted.IntegerBits ||
      Wanted.Host.arguments().isWidthIrrelevant())
    return Why;
  int CallersErrno = errno;
  Wanted.IntegerBits = probeIntegerBits(Wanted.Host, C->member(0));
  if (!Wanted.IntegerBits)
    Device.complain({Reason::UnknownWidth,
                     format("cannot tell the integer width of the host's %s; "
                            "is it a standard BLAS routine?",
                            Routines[Wanted.routine()].Name.data())});
  errno = CallersErrno;
  C = Wanted.decode();
  return Wanted.IntegerBits ? place(C, Wanted.routine()) : Reason::UnknownWidth;
}

/// Runs the call on the device. On refusal, \p Done says how much of the output
/// is final all the same.
Refusal Runtime::offload(const HostRoutine &Host, const Call &C,
                         Engine::Progress &Done) {
  std::deque<Verifier> Checks;
  try {
    CallerState Saved;
    for (int64_t I = 0; Opts.Verify && I < C.Count; ++I)
      Checks.emplace_back(C.member(I));
    if (Refusal Why = Device.run(C, Done))
      return Why;
  } catch (const std::bad_alloc &) {
    return Reason::NoMemory;
  }

  Refusal Why;
  for (const Verifier &Check : Checks) {
    Host(Check.hostCall());
    CallerState Saved;
    if (Check.agrees())
      continue;
    Check.takeHostResult();
    Why = Reason::Mismatch;
    Device.giveUp(
        {Reason::Mismatch,
         format("the device's %s of %ld x %ld x %ld differed from the "
                "host's, which was used instead; have the card checked",
                Routines[C.routine()].Name.data(), C.M, C.N, C.K)});
  }
  return Why;
}

/// Has the host do what the device has left undone.
static void finishOnHost(const HostRoutine &Host, const Call &C,
                         const Engine::Progress &Done) {
  if (Done.Committed == 0)
    return Host.forward();
  auto Left = std::span(Done.Plan.Commits).subspan(Done.Committed);
  while (!Left.empty())
    Host(takeRemainder(C, Left));
}

void Runtime::runOnHost(const HostRoutine &Host, const std::optional<Call> &C,
                        Reason Why) {
  if (!C || (Why != Reason::NotFaster && Why != Reason::StartUp))
    return Host.forward();
  using Clock = std::chrono::steady_clock;
  Clock::time_point Start = Clock::now();
  Host.forward();
  learn(*C, std::chrono::duration<double>(Clock::now() - Start).count());
}

void Runtime::serve(Request &Wanted) {
  Tally::Entry Account(Counts, Wanted);
  std::optional<Call> C;
  Refusal Why = decide(Wanted, C);
  if (C && !Why) {
    Engine::Progress Done;
    Why = offload(Wanted.Host, *C, Done);
    if (Why)
      finishOnHost(Wanted.Host, *C, Done);
    return Account.count(Why);
  }

  abi::SmallGemm *Kernel = Wanted.kernel();
  if (Kernel && Wanted.Host.offer(*Kernel, *Wanted.Thunk, Wanted.Frame))
    return Account.count(
        describe(*Why).Kind == ReasonInfo::Failure ? Why : Reason::SmallKernel);
  if (C && !Kernel)
    Counts.noteIfSmall(*C);
  // Counted first, since xerbla may end the program.
  Account.count(Why);
  runOnHost(Wanted.Host, C, *Why);
}

uint64_t Runtime::serveBatch(Request &Wanted) {
  Tally::Entry Account(Counts, Wanted);
  std::optional<Call> C;
  Refusal Why = decide(Wanted, C);
  if (Why == Reason::StartUp) {
    CallerState Saved;
    Outlook Known = outlook(*C);
    Forgone += hostWork(*C) / Known.HostRate - deviceSeconds(*C, Known);
  }
  // One member's result may be the next one's alpha.
  if (Why || Wanted.Host.arguments().takesValueFrom(C->span(OpC)))
    return 0;

  Engine::Progress Done;
  Why = offload(Wanted.Host, *C, Done);
  if (Done.Committed == 0)
    return 0;
  uint64_t Completed =
      Done.Plan.Commits[Done.Committed - 1].Area.Columns.End / C->N;
  bool IsDevices = Why != Reason::Mismatch;
  Counts.Stats.ByRoutine[C->routine()].BatchedCalls +=
      IsDevices ? Completed : 0;
  Account.count(IsDevices ? std::nullopt : Why, Completed);
  return Completed;
}
