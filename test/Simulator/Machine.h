//===- Machine.h - The state behind the simulated CUDA libraries ----------===//
//
// The simulator is an adversary: it grants only what NVIDIA's manuals promise.
// docs/testing.md lists what it checks and the variables that steer it.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_SIMULATOR_MACHINE_H
#define ACCEL_SIMULATOR_MACHINE_H

#include "Simulator/Clock.h"
#include "Simulator/Registration.h"

#include <atomic>
#include <cuda.h>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <random>

#pragma GCC visibility push(default)

// cuda.h leaves these three to the driver.
// NOLINTBEGIN(readability-identifier-naming)

struct CUctx_st {
  accel::sim::Timeline Time;
  size_t Memory;
  /// The NUMA node of that memory, on a coherent card.
  int Node;
  int Retained = 0;
  /// Counts resets. What was made before the latest is gone.
  unsigned Epoch = 0;
  size_t Allocated = 0;
  CUstream Default = nullptr;
};

/// A place in a stream's work.
struct CUevent_st {
  CUcontext Context;
  unsigned Epoch;
  CUstream Stream = nullptr;
  uint64_t Position = 0;
  double Time = 0;
  bool IsTimed = false;
};

struct CUstream_st {
  struct Task {
    std::function<void()> Run;
    CUevent_st After;
    /// For a download: what it leaves if the card fails in the middle of it.
    std::function<void()> Interrupt{};
  };

  CUcontext Context;
  unsigned Epoch;
  std::deque<Task> Pending{};
  uint64_t Done = 0;
  double ReadyAt = 0;

  CUevent_st end() {
    return {Context, Epoch, this, Done + Pending.size(), ReadyAt};
  }
};

// NOLINTEND(readability-identifier-naming)

namespace accel::sim {

/// The value of CUDA_SIM_ followed by \p Name.
long setting(const char *Name, long Default);

/// What move_pages does, as CUDA_SIM_MIGRATION says.
enum class Migration : uint8_t {
  Works,
  Forbidden,
  NoEffect,
  PagesStay,
  NoNode
};
inline Migration migration() { return Migration(setting("MIGRATION", 0)); }

enum class Memory : uint8_t { Device, Pinned, Managed };

struct Allocation {
  Memory Kind;
  uintptr_t Address;
  size_t Bytes;
  /// Where the contents are. A device address itself is mapped without access.
  std::byte *Contents;
  CUcontext Context;
  unsigned long long Id;
};

class Machine {
public:
  static Machine &get();

  /// Runs one call into either library under the lock, unless it has to fail.
  CUresult call(const char *Name, const std::function<CUresult()> &Body);

  /// Reports a broken contract on stderr, and returns \p Code.
  CUresult reject(const char *Why, CUresult Code = CUDA_ERROR_INVALID_VALUE);

  /// Whether the name of the present call contains the value of CUDA_SIM_
  /// followed by \p Variable.
  bool isNamedBy(const char *Variable) const;
  /// As CUDA_SIM_CORRUPT says, or 1 if CUDA_SIM_CORRUPT_IN names the call.
  long corruption() const {
    return isNamedBy("CORRUPT_IN") ? 1 : setting("CORRUPT", 0);
  }

  CUresult initialize();
  size_t deviceCount() const { return Contexts.size(); }
  CUcontext contextOf(CUdevice Device);
  static std::vector<CUcontext> &contextStack();
  /// Null unless the calling thread has a live context.
  static CUcontext current();
  void reset(CUcontext Context);

  CUresult allocate(Memory Kind, size_t Bytes, void *Result);
  CUresult release(uintptr_t Address, bool IsHost);
  CUresult registerHost(uintptr_t Address, size_t Bytes, unsigned Flags);
  CUresult unregisterHost(uintptr_t Address);
  /// The first registration that has any of the range, or null.
  Registration *registrationOf(uintptr_t Address, size_t Bytes);
  /// Adds a copy to \p Stream, if its host's end obeys the rules.
  CUresult copy(const HostCopy &C, CUstream Stream);
  /// The allocation that holds all of the range, or null.
  const Allocation *find(uintptr_t Address, size_t Bytes) const;
  /// Where the device finds the range, or null if it may not touch it.
  std::byte *resolve(uintptr_t Address, size_t Bytes) const;

  /// Whether the current card can read the host's own memory at \p Address.
  bool isHostMemory(uintptr_t Address) const;
  /// Whether the page is not in the current card's memory.
  bool isRemote(uintptr_t Address) const;
  bool movePages(size_t Count, void **Pages, const int *Nodes, int *Status);

  CUstream createStream();
  CUevent createEvent();
  /// Null if the handle is not a live one of the current context.
  CUstream checked(CUstream Stream);
  CUevent checked(CUevent Event);

  void enqueue(CUstream Stream, Engine Which, double Seconds,
               std::function<void()> Run);
  /// Does the work up to \p Point, and as little else as the seed decides.
  void complete(const CUevent_st &Point);
  void completeAll();

  /// Notes that the library has made a static object, which exit will destroy.
  static void dependOnExitOrder();

  static thread_local CUstreamCaptureMode CaptureMode;
  bool IsCapturing = false;
  HostClock Clock;

private:
  Machine();
  void step(CUstream Stream);
  void fail();
  void writeStatistics() const;

  std::mutex Mutex;
  std::atomic<bool> Initialized = false;
  std::atomic<bool> Forked = false;
  bool ShutDown = false;
  bool Failed = false;
  const char *CurrentCall = "";
  const long FailAt = setting("FAIL_AT", 0);
  long Calls = 0;
  long Rejected = 0;
  size_t PinnedBytes = 0;
  size_t PeakPinnedBytes = 0;
  size_t PeakDeviceBytes = 0;
  unsigned long long Allocations = 0;
  std::mt19937 Random;
  std::vector<CUctx_st> Contexts;
  std::map<uintptr_t, Allocation> Mapped;
  /// By their first address.
  std::map<uintptr_t, Registration> Registered;
  long Registrations = 0, PinnedByKernel = 0, DownloadsInFlight = 0;
  size_t PageableBytes = 0;
  std::map<uintptr_t, int> PageNodes;
  long PagesMoved = 0;
  std::deque<CUstream_st> Streams;
  std::deque<CUevent_st> Events;
};

} // namespace accel::sim

/// The host's virtual time in seconds, for tests and benchmarks.
extern "C" double cudaSimNow();

#pragma GCC visibility pop

#endif // ACCEL_SIMULATOR_MACHINE_H
