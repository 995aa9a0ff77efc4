//===- Policy.cpp - Host or device ----------------------------------------===//

#include "Dispatch/Policy.h"

#include "Dispatch/Blocking.h"
#include "Dispatch/Timing.h"
#include "Thunk/Abi.h"

#include <cmath>

using namespace accel;

/// x * y * z, or NoLimit if that is more.
static uint64_t volume(uint64_t X, uint64_t Y, uint64_t Z) {
  uint64_t Area = 0, Volume = 0;
  bool Overflow = __builtin_mul_overflow(X, Y, &Area) ||
                  __builtin_mul_overflow(Area, Z, &Volume);
  return Overflow ? abi::NoLimit : Volume;
}

uint64_t accel::sizeLimit(const Options &Opts, size_t Routine) {
  if (Opts.Offload == OffloadMode::Off || Opts.Excluded[Routine])
    return abi::NoLimit;
  if (Opts.Offload == OffloadMode::Always)
    return 0;
  if (Opts.Threshold)
    return volume(*Opts.Threshold, *Opts.Threshold, *Opts.Threshold);
  return abi::DefaultLimit;
}

Refusal accel::screen(const std::optional<Call> &C, size_t Routine,
                      const Options &Opts) {
  if (Opts.Offload == OffloadMode::Off)
    return Reason::Off;
  if (Opts.Excluded[Routine])
    return Reason::Excluded;
  if (!C)
    return Reason::Invalid;
  if (C->isTrivial())
    return Reason::Trivial;
  if (volume(volume(C->M, C->N, C->K), C->Count, 1) < sizeLimit(Opts, Routine))
    return Reason::Small;
  if (C->mayOverlap())
    return Reason::Overlap;
  return std::nullopt;
}

double accel::hostWork(const Operation &Op) {
  // A core does about five double-precision flops while it streams a byte.
  double FlopsPerByte = isDouble(Op.Element) ? 5 : 10;
  return Op.flops() + FlopsPerByte * (Op.bytesRead() + Op.bytes(OpC));
}

double accel::assumedHostRate(Type Element, int Cores) {
  return (isDouble(Element) ? 60e9 : 120e9) * Cores;
}

double accel::deviceSeconds(const Operation &Op, const Outlook &Known) {
  if (Op.Count > 1)
    return Timing(Op, Known.Rates, Op.bytesRead()).total();
  std::optional<Blocking> Blocks =
      chooseBlocking(Op, Known.Rates, Known.DeviceMemory);
  if (!Blocks)
    return INFINITY;
  return Timing(Op, Known.Rates, Blocks->UploadBytes).total() +
         Blocks->Blocks * (Known.Rates.LaunchLatency + Known.Rates.CopyLatency);
}

Refusal accel::weigh(const Operation &Op, const Outlook &Known) {
  // The model is rough, so a small predicted gain is not believed.
  constexpr double Margin = 1.2;
  double Saving =
      hostWork(Op) / Known.HostRate - Margin * deviceSeconds(Op, Known);
  if (Saving <= 0)
    return Reason::NotFaster;
  if (Saving < Known.UnpaidStartUp)
    return Reason::StartUp;
  return std::nullopt;
}
