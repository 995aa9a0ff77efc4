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

#include <cstdlib>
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
    : Opts(std::move(Parsed)), Report(Opts.Report), Device(Opts, Stats) {}

Runtime &Runtime::get() {
  // Unlike the guard of a static, pthread_once survives a fork in its midst.
  static pthread_once_t Once = PTHREAD_ONCE_INIT;
  static Runtime *Instance;
  pthread_once(&Once, [] {
    CallerState Saved;
    Instance = new Runtime(readOptions());
    pthread_atfork(nullptr, nullptr, [] {
      Instance->Device.afterForkInChild();
      Instance->Stats.clearCounts();
      Instance->Report.restart();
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

/// Completes the call, and says why if the host had to do some or all of it.
Refusal Runtime::offload(const HostRoutine &Host, const Call &C) {
  std::optional<Verifier> Check;
  Engine::Progress Done;
  Refusal Why;
  try {
    CallerState Saved;
    if (Opts.Verify)
      Check.emplace(C);
    Why = Device.run(C, Done);
  } catch (const std::bad_alloc &) {
    Why = Reason::NoMemory;
  }

  if (Why && Done.Committed == 0) {
    Host.forward();
  } else if (Why) {
    auto Left =
        std::span<const Commit>(Done.Plan.Commits).subspan(Done.Committed);
    while (!Left.empty())
      Host(takeRemainder(C, Left));
  } else if (Check) {
    Host(Check->hostCall());
    CallerState Saved;
    if (Check->agrees())
      return std::nullopt;
    Check->takeHostResult();
    Why = Reason::Mismatch;
    Device.giveUp(
        {Reason::Mismatch,
         format("the device's %s of %ld x %ld x %ld differed from the "
                "host's, which was used instead; have the card checked",
                Routines[C.routine()].Name.data(), C.M, C.N, C.K)});
  }
  return Why;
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

void Runtime::serve(const HostRoutine &Host, unsigned &IntegerBits) {
  const Arguments &Args = Host.arguments();
  size_t Routine = Args.symbol().RoutineIndex;
  // The low 32 bits are enough to send a call to the host, as it came. The
  // true width is found only for a call that is about to leave.
  std::optional<Call> C = Args.decode(IntegerBits ? IntegerBits : 32);
  Refusal Why = place(C, Routine);
  if (C && !Why && !IntegerBits && !Args.isWidthIrrelevant()) {
    int CallersErrno = errno;
    IntegerBits = probeIntegerBits(Host, *C);
    if (!IntegerBits)
      Device.complain({Reason::UnknownWidth,
                       format("cannot tell the integer width of the host's %s; "
                              "is it a standard BLAS routine?",
                              Routines[Routine].Name.data())});
    errno = CallersErrno;
    C = Args.decode(IntegerBits);
    Why = IntegerBits ? place(C, Routine) : Reason::UnknownWidth;
  }

  if (C && !Why)
    return count(Routine, offload(Host, *C));
  // Counted first, since xerbla may end the program.
  count(Routine, Why);
  runOnHost(Host, C, Why.value_or(Reason::Invalid));
}

void Runtime::count(size_t Routine, Refusal Why) {
  if (!Opts.Report.empty()) {
    Stats.count(Routine, Why);
    scheduleReport();
  }
  // Calls made by the exit handlers that follow are let through.
  if (!Opts.RequireDevice || !Why ||
      describe(*Why).Kind != ReasonInfo::Failure || Ending.exchange(true))
    return;
  const std::string *Problem = Stats.Problem.get();
  printMessage(
      "error",
      "ACCEL_REQUIRE_DEVICE is set, but " +
          (Problem ? *Problem : std::string(describe(*Why).Explanation)));
  std::exit(EXIT_FAILURE);
}

/// A call from an exit handler or a destructor may come after the report has
/// been written. glibc runs handlers that are registered during exit, so such a
/// call schedules it again. The count stops a busy thread from delaying exit.
void Runtime::scheduleReport() {
  if (ReportScheduled || ReportScheduled.exchange(true) || --ReportsLeft < 0)
    return;
  on_exit(
      [](int, void *) {
        Runtime &Self = get();
        Self.ReportScheduled = false;
        Self.Report.update(Self.Stats);
      },
      nullptr);
}
