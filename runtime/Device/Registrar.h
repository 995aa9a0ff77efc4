//===- Registrar.h - Pinning the program's own memory ---------------------===//

#ifndef ACCEL_DEVICE_REGISTRAR_H
#define ACCEL_DEVICE_REGISTRAR_H

#include "Device/Device.h"

#include <functional>

namespace accel {

/// A driver's view of the host's memory, which all of its devices share. One
/// thread at a time uses it. Ranges are of addresses, and the functions throw
/// DeviceError if the device has failed.
class Registrar {
public:
  /// The most that one call of readThroughDevice reads.
  static constexpr size_t MaxReadBytes = 64 << 10;

  virtual ~Registrar() = default;

  /// Whether the program has been seen to use the driver itself. A registration
  /// of accel's could then make one of the program's, or a copy, fail.
  virtual bool isDriverShared() = 0;
  /// Whether the program has pinned all of \p Bytes in one piece, which is not
  /// known to be able to outlive its pages.
  virtual bool isPinnedByProgram(Range Bytes) = 0;

  /// Returns the driver's words for why it refuses, or nothing.
  virtual std::optional<std::string> pin(Range Pages) = 0;
  virtual void unpin(Range Pages) = 0;

  /// The bytes that a device finds at the host's end of \p Runs, without gaps.
  virtual const std::byte *readThroughDevice(const Copy &Runs) = 0;
  /// How long \p Work keeps the driver from anything else, by a device's clock.
  virtual double time(const std::function<void()> &Work) = 0;
};

} // namespace accel

#endif // ACCEL_DEVICE_REGISTRAR_H
