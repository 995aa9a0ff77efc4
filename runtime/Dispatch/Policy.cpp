//===- Policy.cpp - The rules that hold on every machine ------------------===//

#include "Dispatch/Policy.h"

#include "Thunk/Abi.h"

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
