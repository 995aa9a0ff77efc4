//===- Registration.h - Host memory that has been registered --------------===//
//
// A driver pins the pages that a range has when it is registered, and goes on
// transferring those if the range is unmapped and mapped again. Linux does just
// the same with io_uring's fixed buffers, so here it plays the DMA engine.
// Where it will not, bytes move by address, and nothing goes stale.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_SIMULATOR_REGISTRATION_H
#define ACCEL_SIMULATOR_REGISTRATION_H

#include <cstddef>
#include <cstdint>
#include <cuda.h>
#include <memory>

namespace accel::sim {

/// Count runs of Width bytes.
struct HostCopy {
  std::byte *Host, *Device;
  size_t HostPitch, DevicePitch, Width, Count;
  bool IsUp;

  void runByAddress() const;
  /// Leaves NaN in the first half of each run that it would have written.
  void spoil() const;
};

class Registration {
public:
  /// Without \p Pins, the card uses the host's page tables.
  Registration(uintptr_t Begin, size_t Bytes, unsigned Flags, CUcontext Context,
               bool Pins);
  ~Registration();

  /// Whether all of the range is mapped, and may be written if that is wanted.
  static bool isAccessible(uintptr_t Begin, size_t Bytes, bool ToWrite);

  void run(const HostCopy &C) const;
  bool isPinnedByKernel() const { return Pages != nullptr; }

  const uintptr_t Begin;
  const size_t Bytes;
  const unsigned Flags;
  CUctx_st *const Context;
  const bool Pins;
  /// Before Linux 5.9, a fork leaves the driver with the child's pages.
  bool IsLostToFork = false;

private:
  class FixedBuffers;
  std::unique_ptr<FixedBuffers> Pages;
};

} // namespace accel::sim

#endif // ACCEL_SIMULATOR_REGISTRATION_H
