//===- RoutineCheck.cpp - One routine on the device, against the host -----===//
//
// The call goes in at the runtime's own entry point, and the runtime's counts
// show where it ran. A right result from the host certifies nothing.
//
//===----------------------------------------------------------------------===//

#include "Machine/RoutineCheck.h"

#include "Entry/Arguments.h"
#include "Entry/Runtime.h"
#include "Machine/TestCall.h"
#include "Support/Message.h"

#include <cmath>
#include <cstdlib>

using namespace accel;

extern "C" {
abi::Dispatch accel_dispatch_v3;
abi::DispatchBatch accel_dispatch_batch_v1;
}

/// Odd, so that tiles and kernels have ragged edges.
constexpr int64_t SmallOrder = 37;
constexpr std::array LargerOrders{181, 421, 1031, 2053};

/// Out of core, the device has room for less than one matrix of this order.
constexpr int64_t StreamedOrder = 301;
constexpr char StreamedMemory[] = "256K";

/// Below this, single-precision columns are too short to be kept.
constexpr int64_t ResidentOrder = 331;

constexpr int64_t BatchMembers = 24;

bool accel::takesRoute(const Routine &R, CheckedRoute Way) {
  const SolverFamily *Solver = familyOf(R.Kind).solver();
  switch (Way) {
  case CheckedRoute::InCore:
    return !isBatch(R.Kind);
  case CheckedRoute::OutOfCore:
    return !Solver && !isBatch(R.Kind);
  case CheckedRoute::Resident:
    return CanFingerprint && !isBatch(R.Kind) &&
           (!Solver || Solver->keepsMatrix());
  case CheckedRoute::Batched:
    return R.Kind == Family::Gemm || isBatch(R.Kind);
  }
  return false;
}

Verdict &Verdict::set(Kind New, std::string_view Text, std::string_view ToDo) {
  Outcome = New;
  Why = Remedy = {};
  ToDo.copy(Remedy.data(), Remedy.size() - 1);
  Text.copy(Why.data(), Why.size() - 1);
  return *this;
}

static Runtime &process() {
  Runtime *Process = Runtime::get();
  if (!Process)
    throw std::bad_alloc();
  return *Process;
}

static DeviceError explain(Reason Why) {
  return process().Counts.Stats.explain(Why);
}

void accel::enterRoute(CheckedRoute Way, int Device) {
  for (const char *Name :
       {"ACCEL_VERIFY", "ACCEL_TRACE", "ACCEL_REQUIRE_DEVICE"})
    unsetenv(Name);
  setenv("ACCEL_OFFLOAD", "always", 1);
  // So that calls are counted. The process ends before it would be printed.
  setenv("ACCEL_REPORT", "stderr", 1);
  setenv("ACCEL_DEVICES", std::to_string(Device).c_str(), 1);
  setenv("ACCEL_RESIDENCY", Way == CheckedRoute::Resident ? "always" : "off",
         1);
  if (Way == CheckedRoute::OutOfCore)
    setenv("ACCEL_DEVICE_MEMORY", StreamedMemory, 1);
  DevicePool &Devices = process().Devices;
  FallbackReason Why = Devices.survey();
  if (Why = Why ? Why : Devices.start(0); Why)
    throw explain(*Why);
}

bool accel::hasLostDevice() { return process().Health.loss().has_value(); }

namespace {

/// Calls the runtime as a thunk does.
class Checker {
public:
  Checker(const Routine &R, const HostLibrary::Entry &Host, CheckedRoute Way)
      : R(R), Way(Way),
        Members(Way == CheckedRoute::Batched ? BatchMembers : 1) {
    Thunk.Host = Host.Address;
    Thunk.Symbol = Host.Symbol.c_str();
    TestCall Any(R, SmallOrder, 0, 32);
    Variants = Any.variants();
    if (auto Words = Any.words(); isLapack(R.Kind))
      IntegerBits = Arguments(*parseSymbol(Host.Symbol), frameOf(Words))
                        .probeIntegerBits(Host.Address, {});
  }

  /// Returns false once there is no point in going on.
  bool check(int64_t Order, unsigned Variant);

  unsigned Variants;
  Verdict Result;

private:
  static abi::Frame frameOf(std::span<const uint64_t> Words);
  FallbackReason offload(TestCall &Call);
  Call decode(TestCall &Posed) const;
  bool compare(TestCall &Ours, TestCall &Given);

  const Routine &R;
  const CheckedRoute Way;
  const int64_t Members;
  unsigned IntegerBits = 32;
  abi::Thunk Thunk{};
};

} // namespace

abi::Frame Checker::frameOf(std::span<const uint64_t> Words) {
  abi::Frame Frame{};
  std::copy_n(Words.begin(), abi::IntegerRegisters, Frame.Integers);
  Frame.Stack = &Words[abi::IntegerRegisters];
  return Frame;
}

/// Returns why the call did not run on the device, if it did not.
FallbackReason Checker::offload(TestCall &Call) {
  Statistics &Stats = process().Counts.Stats;
  auto &Row = Stats.ByRoutine[&R - Routines.data()];
  for (Statistics::Counter &Count : Row.HostCalls)
    Count = 0;
  const auto Words = Call.words();
  const abi::Frame Frame = frameOf(Words);
  if (Way == CheckedRoute::Batched && !isBatch(R.Kind)) {
    hooks::Batch All{uint64_t(Members), 0, {}, {}, {}};
    std::ranges::copy(Call.strides(), All.Strides);
    if (accel_dispatch_batch_v1(&Thunk, &Frame, &All) == All.Count)
      return std::nullopt;
    return process().Health.loss().value_or(Reason::NoMemory);
  }
  int64_t Returned = 0;
  accel_dispatch_v3(&Thunk, &Frame, &Returned);
  for (size_t Why = 0; Why < Reasons.size(); ++Why)
    if (Row.HostCalls[Why])
      return Reason(Why);
  return std::nullopt;
}

Call Checker::decode(TestCall &Posed) const {
  const auto Words = Posed.words();
  Call C;
  Arguments(*parseSymbol(Thunk.Symbol), frameOf(Words)).decode(C, 32, nullptr);
  return C;
}

/// Makes the call \p Given on both sides, on the device's in the memory of
/// \p Ours.
bool Checker::compare(TestCall &Ours, TestCall &Given) {
  Ours.assign(Given);
  if (FallbackReason Why = offload(Ours)) {
    // The problem is neither singular nor too large, whatever the device says.
    if (Why == Reason::Singular || Why == Reason::NonFinite)
      Result.set(Verdict::Wrong, Given.text() +
                                     ": the card's result was not finite, or "
                                     "it took the matrix for singular");
    else if (Why == Reason::Fault)
      Result.set(Verdict::Wrong, Given.text() + ": " + explain(*Why).text());
    else if (Result.Calls == 0)
      Result.set(Verdict::NotOffloaded, explain(*Why).cause(),
                 explain(*Why).Remedy);
    return false;
  }

  TestCall Theirs = Given;
  for (int64_t Member = 0; Member < (isBatch(R.Kind) ? 1 : Members); ++Member)
    std::apply(reinterpret_cast<void (*)(...)>(Thunk.Host),
               Theirs.words(Member));
  if (std::optional<std::string> Difference = Ours.compareWith(Theirs)) {
    Result.set(Verdict::Wrong, Given.text() + ": " + *Difference);
    return false;
  }
  // Any reflectors will do, so they have not been compared.
  if (R.Kind == Family::Geqrf &&
      !families::Geqrf.hasSmallResidual(decode(Given), decode(Ours))) {
    Result.set(Verdict::Wrong, Given.text() + ": Q times R is not the matrix");
    return false;
  }
  ++Result.Calls;
  return true;
}

bool Checker::check(int64_t Order, unsigned Variant) {
  TestCall Given(R, Order, Variant, IntegerBits ? IntegerBits : 32, Members),
      Ours = Given;
  if (!compare(Ours, Given))
    return false;
  Result.Order = std::max(Result.Order, Order);
  if (Way != CheckedRoute::Resident)
    return true;

  // The same call again should find its inputs on the device, and a third one
  // should notice that they have changed. A routine that overwrites A leaves
  // none there.
  const Statistics &Stats = process().Counts.Stats;
  auto Hits = [&] {
    return Stats.Fingerprinted.Operands + Stats.InPlace.Operands;
  };
  const uint64_t Before = Hits();
  if (!compare(Ours, Given))
    return false;
  if (Hits() == Before && !callOf({.Kind = R.Kind})[OpA].IsWritten &&
      Order == ResidentOrder) {
    Result.set(Verdict::NotOffloaded, "no operand stayed on the card");
    return false;
  }
  Given.perturb();
  return compare(Ours, Given);
}

Verdict accel::checkRoutine(const Routine &R, const HostLibrary::Entry &Host,
                            CheckedRoute Way, double Seconds) {
  Checker Each(R, Host, Way);
  const double End = now() + Seconds;
  int64_t Order = SmallOrder;
  if (Way == CheckedRoute::InCore || Way == CheckedRoute::Batched) {
    for (unsigned Variant = 0; Variant < Each.Variants; ++Variant)
      if (!Each.check(Order, Variant))
        return Each.Result;
  }
  // Fewer variants go further. The step is prime to their number.
  constexpr unsigned Step = 5;
  unsigned Variant = 0;
  double Took = 0;
  auto Time = [&](int64_t Next) {
    double Start = now();
    bool IsRight = Each.check(Order = Next, Variant);
    Variant += Step;
    Took = now() - Start;
    return IsRight;
  };
  if (Way == CheckedRoute::OutOfCore || Way == CheckedRoute::Resident) {
    while (
        Time(Way == CheckedRoute::Resident ? ResidentOrder : StreamedOrder) &&
        Variant < Step * std::min(Each.Variants, 6U) && now() + Took < End) {
    }
    return Each.Result;
  }
  for (int64_t Next :
       std::span(LargerOrders).first(Way == CheckedRoute::Batched ? 1 : 4))
    if (now() + Took * std::pow(double(Next) / double(Order), 3) >
            End + Seconds ||
        !Time(Next))
      break;
  return Each.Result;
}
