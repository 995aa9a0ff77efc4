//===- Device.h - What the runtime needs of an accelerator ----------------===//

#ifndef ACCEL_DEVICE_DEVICE_H
#define ACCEL_DEVICE_DEVICE_H

#include "Model/Call.h"
#include "Model/DeviceError.h"
#include "Model/Profile.h"

#include <memory>
#include <string>
#include <vector>

namespace accel {

struct Backend;

/// Memory that kernels can use. On a coherent device, any address is one too.
enum class Buffer : uintptr_t { Arena };

/// A column-major matrix on the device, measured in elements.
struct View {
  int64_t Offset = 0;
  int64_t Ld = 0;
  /// From one member of a batch to the next.
  int64_t Stride = 0;
  Buffer In = Buffer::Arena;
};

/// One call of BLAS or LAPACK on the device, or a batch of GEMMs. Every size
/// and stride fits in an int. An eigensolver leaves its vectors in A. Pivots
/// have 64 bits, and info has 32. The kernel for an SVD is gesvd's. It has
/// M >= N and room for both sets of vectors, and computes both unless Left is
/// None.
struct Kernel : Operation {
  /// Besides a routine, there are three ways to set the M x N matrix C. The
  /// copy is of op(A), which does not overlap C.
  enum Action : uint8_t { Routine, Zero, Identity, Copy };

  PerOperand<View> Views{};
  Action Does = Routine;
  /// A solver's workspace, in bytes of the arena.
  Range Work{};

  static Kernel copying(Type T, int64_t M, int64_t N, View From, Trans Op,
                        View To) {
    if (!isComplex(T))
      Op = std::min(Op, Trans::Transpose);
    return {{.Element = T, .TransA = Op, .M = M, .N = N}, {From, {}, To}, Copy};
  }
};

/// Thrown to leave a solver's call to the host, although the device is sound.
struct Rejection {
  Reason Why;
};

/// Count runs of Width bytes, between pinned memory and a buffer.
struct Copy {
  std::byte *Host;
  size_t HostPitch;
  size_t Offset;
  size_t DevicePitch;
  size_t Width;
  size_t Count;
  Buffer In = Buffer::Arena;
};

/// Work in one queue runs in order. Only events order one queue with another.
enum class Queue : uint8_t { Upload, Compute, Download };

/// Events are numbered from zero, and exist from their first use.
enum class Event : uint16_t {};

/// What a pipeline needs.
class Queues {
public:
  virtual ~Queues() = default;

  /// A thread that has entered several devices says which one it means.
  virtual void select() {}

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
};

/// The sizes beyond which a vendor's library or driver refuses a solver's call.
struct DeviceLimits {
  /// From one column of a copy to the next.
  int64_t MaxPitchBytes = INT64_MAX;
  int64_t MaxEigenOrder = INT64_MAX;
};

/// What is known of a device before it is started.
struct DeviceInfo {
  const Backend *Api = nullptr;
  int Index = 0;
  std::string Name;
  Profile Rates;
  size_t TotalMemory = 0;
  bool HasDouble = true;
  /// Whether kernels read the host's memory directly, through its page tables.
  bool IsCoherent = false;
  /// The NUMA node of the device's own memory, or -1 if that is not one.
  int Node = -1;
  /// On the PCI bus, which is the same for every process. It may be empty.
  std::string Address{};
  /// Whether it is the host's own processor, which a backend may offer.
  bool IsCpu = false;
  /// What has to be left free for the vendor's library, beyond the usual.
  size_t LibraryBytes = 0;
  /// Whether the program was using one of the backend's devices before accel.
  bool IsDriverShared = false;
};

/// One set of queues on a device. One thread at a time uses it, between enter()
/// and leave().
class Device : public Queues {
public:
  virtual void enter() {}
  virtual void leave() noexcept {}

  /// The largest arena that could replace the present one.
  virtual size_t availableMemory() = 0;
  /// Replaces the arena. Returns false, and leaves none, if memory is short or
  /// \p Bytes is zero.
  virtual bool resizeArena(size_t Bytes) = 0;
  /// Replaces the pinned memory. Returns null, and leaves none, if it is short.
  virtual std::byte *resizePinned(size_t Bytes) = 0;

  /// Waits until the queues are empty, and forgets any stamps. It allocates
  /// nothing.
  virtual void drain() = 0;
  /// The same after an error, for transfers that may still be using the
  /// caller's memory. It waits for each queue that has not failed.
  virtual void quiesce() noexcept {}

  // These three are for when the queues are empty, and leave them so.
  virtual std::optional<Buffer> allocate(size_t Bytes) = 0;
  virtual void release(Buffer Old) = 0;
  virtual void move(Buffer To, size_t Offset, Buffer From, size_t Bytes) = 0;

  /// Has the device note the time at which it gets to this place in \p Q.
  virtual void stamp(Queue Q) = 0;
  /// Waits for those times, and returns them in seconds after the first.
  virtual std::vector<double> takeStamps() = 0;

  /// Makes the device ready for solver kernels, once the backend has loaded its
  /// library. If that library reports an error, this, workspaceFor and run
  /// throw a Rejection. A solver kernel may block, and must not follow one that
  /// is unfinished.
  virtual void startSolver() {}
  /// The bytes that the solver kernel needs, or nothing if it is too large.
  virtual std::optional<size_t> workspaceFor(const Kernel &) { return {}; }
  /// Once a kernel that selects eigenvalues is done: how many it has found.
  virtual int64_t eigenvaluesFound() const { return 0; }
};

/// Enters a device while it is in scope.
class ContextGuard {
public:
  explicit ContextGuard(Device &Dev) : Dev(Dev) { Dev.enter(); }
  ~ContextGuard() { Dev.leave(); }
  ContextGuard(const ContextGuard &) = delete;
  ContextGuard &operator=(const ContextGuard &) = delete;

private:
  Device &Dev;
};

} // namespace accel

#endif // ACCEL_DEVICE_DEVICE_H
