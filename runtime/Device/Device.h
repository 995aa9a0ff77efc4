//===- Device.h - What the runtime needs of an accelerator ----------------===//

#ifndef ACCEL_DEVICE_DEVICE_H
#define ACCEL_DEVICE_DEVICE_H

#include "Core/Call.h"
#include "Core/Options.h"
#include "Core/Profile.h"
#include "Core/Reason.h"

#include <memory>
#include <string>

namespace accel {

/// Thrown by whatever talks to a device. It never leaves the runtime.
struct DeviceError {
  Reason Why;
  /// The cause and the remedy.
  std::string Message;
  /// A machine without a GPU is no cause for a warning.
  bool GpuPresent = true;
};

/// A column-major matrix in the device's arena, measured in elements.
struct View {
  int64_t Offset = 0;
  int64_t Ld = 0;
  /// From one member of a batch to the next.
  int64_t Stride = 0;
};

/// One BLAS call on the device, or a batch of GEMMs.
struct Kernel : Operation {
  std::array<View, 3> Views;
};

/// Count runs of Width bytes, between pinned memory and the arena.
struct Copy {
  std::byte *Host;
  size_t HostPitch;
  size_t Offset;
  size_t DevicePitch;
  size_t Width;
  size_t Count;
};

/// Work in one queue runs in order. Only events order one queue with another.
enum class Queue : uint8_t { Upload, Compute, Download };

/// Events are numbered from zero, and exist from their first use.
enum class Event : uint16_t {};

/// One thread at a time uses a device, between enter() and leave().
class Device {
public:
  struct Description {
    int Index = 0;
    std::string Name;
    Profile Rates;
    size_t TotalMemory = 0;
    bool HasDouble = true;
  };

  virtual ~Device() = default;
  const Description &description() const { return About; }

  virtual void enter() {}
  virtual void leave() noexcept {}

  /// The largest arena that could replace the present one.
  virtual size_t availableMemory() = 0;
  /// Replaces the arena. Returns false, and leaves none, if memory is short.
  virtual bool resizeArena(size_t Bytes) = 0;
  /// Replaces the pinned memory. Returns null, and leaves none, if it is short.
  virtual std::byte *resizePinned(size_t Bytes) = 0;

  // Each of these three adds to its own queue, and returns at once.
  virtual void upload(const Copy &C) = 0;
  virtual void run(const Kernel &K) = 0;
  virtual void download(const Copy &C) = 0;

  /// Makes \p E stand for the work now in \p Q.
  virtual void record(Queue Q, Event E) = 0;
  /// Holds later work in \p Q until the work that \p E now stands for is done.
  virtual void waitFor(Queue Q, Event E) = 0;
  /// Whether the work that \p E stands for has been done, and without error.
  virtual bool isDone(Event E) = 0;
  /// Blocks until isDone.
  virtual void finish(Event E) = 0;

protected:
  Description About;
};

/// Starts the best device of the wanted backend, or throws DeviceError.
std::unique_ptr<Device> openDevice(Backend Wanted);

std::unique_ptr<Device> openCudaDevice();
std::unique_ptr<Device> openOpenClDevice(bool AllowCpu);

} // namespace accel

#endif // ACCEL_DEVICE_DEVICE_H
