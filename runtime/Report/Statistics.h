//===- Statistics.h - What the runtime counts -----------------------------===//

#ifndef ACCEL_REPORT_STATISTICS_H
#define ACCEL_REPORT_STATISTICS_H

#include "Blas/Routine.h"
#include "Model/DeviceError.h"
#include "Model/Profile.h"
#include "Report/Shapes.h"
#include "Report/Sites.h"
#include "Residency/DeviceCache.h"
#include "Transfer/Pipeline.h"

#include <atomic>
#include <string>

namespace accel {

/// A value that is set at most once, and read without a lock. It stays unset if
/// there is no memory for it.
template <class T> class Published {
public:
#ifdef __cpp_exceptions // Entry.cpp has none, and only reads.
  void publish(const T &Value) try {
    const T *Expected = nullptr, *New = new T(Value);
    if (!Current.compare_exchange_strong(Expected, New))
      delete New;
  } catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch)
  }
#endif
  const T *get() const { return Current.load(); }
  ~Published() { delete get(); }

private:
  std::atomic<const T *> Current = nullptr;
};

/// There are no locks here, so a child forked at any moment can go on counting.
struct Statistics {
  using Counter = std::atomic<uint64_t>;

  struct PerRoutine {
    Counter DeviceCalls;
    std::array<Counter, Reasons.size()> HostCalls;
    /// The device calls that were members of batches.
    Counter BatchedCalls;
    /// The host calls that --accel-small-gemm would have taken.
    Shapes::Usage<Counter> SmallCandidates;

    uint64_t hostCalls() const {
      uint64_t Sum = 0;
      for (const Counter &Count : HostCalls)
        Sum += Count;
      return Sum;
    }
  };

  struct DeviceName {
    int Index;
    std::string Name, Address{};
  };

  struct PerDevice {
    Published<DeviceName> Name;
    Counter Calls;
  };

  /// Operands that were not uploaded, or not all of them.
  struct Hits {
    Counter Operands;
    Counter Bytes;

    void add(uint64_t Spared) {
      Operands += Spared > 0;
      Bytes += Spared;
    }
  };

  std::array<PerRoutine, Routines.size()> ByRoutine;
  Sites BySite;
  Shapes ByShape;
  Counter BytesToDevice;
  Counter BytesFromDevice;
  /// Those of both that went through a slot.
  Counter BytesCopiedByHost;
  Counter BytesRegistered;
  bool HasPinnedHeap = false;
  /// Without it: what --accel-pinned-heap would have saved.
  Counter NanosecondsForHeap;
  /// The first thing that kept an operand from being transferred directly.
  Published<std::string> PinningProblem;
  /// Whether a large operand has been outside the heap, although there is one.
  std::atomic<bool> HasStrayOperand = false;
  Hits Proved, Fingerprinted, InPlace;
  Counter BytesHashed;
  /// The GEMMs that --accel-scalapack-panel would have merged with the last.
  Shapes::Usage<Counter> NarrowPanels;
  std::array<PerDevice, MaxDevices> ByDevice;
  /// The first thing that kept a call from the devices, and what lost them for
  /// good, each with its remedy.
  Published<DeviceError> Problem, Loss;

  /// The graver of the two, or null.
  const DeviceError *problem() const {
    return Loss.get() ? Loss.get() : Problem.get();
  }

  /// That problem, if it is the cause of \p Why.
  DeviceError explain(Reason Why) const {
    bool IsFailure = describe(Why).Kind == ReasonInfo::Failure;
    return IsFailure && problem() ? *problem() : DeviceError{Why};
  }

  void count(size_t Routine, FallbackReason Why, uint64_t Calls) {
    PerRoutine &Row = ByRoutine[Routine];
    (Why ? Row.HostCalls[size_t(*Why)] : Row.DeviceCalls)
        .fetch_add(Calls, std::memory_order_relaxed);
  }

  /// Null if there has been none.
  const char *pinningProblem() const {
    if (const std::string *Problem = PinningProblem.get())
      return Problem->c_str();
    return HasStrayOperand ? "they are not in the pinned heap, which has no "
                             "static or mapped arrays, nor those of an "
                             "allocator that comes before it"
                           : nullptr;
  }

  void addTraffic(const Traffic &Moved, std::span<const Savings> Saved) {
    BytesToDevice += Moved.Uploaded;
    BytesFromDevice += Moved.Downloaded;
    BytesCopiedByHost += Moved.Staged;
    for (const Savings &S : Saved) {
      Proved.add(S.Proved);
      Fingerprinted.add(S.Fingerprinted);
      InPlace.add(S.InPlace);
      BytesHashed += S.Hashed;
    }
  }

  /// Each with its index in the table of routines.
  auto calledRoutines() const {
    std::vector<std::pair<size_t, const PerRoutine *>> Called;
    for (const PerRoutine &Row : ByRoutine)
      if (Row.DeviceCalls || Row.hostCalls())
        Called.emplace_back(&Row - ByRoutine.data(), &Row);
    return Called;
  }

  uint64_t calls() const {
    uint64_t Sum = 0;
    for (const PerRoutine &Row : ByRoutine)
      Sum += Row.DeviceCalls + Row.hostCalls();
    return Sum;
  }

  void clearCounts() {
    for (PerRoutine &Row : ByRoutine) {
      Row.DeviceCalls = Row.BatchedCalls = 0;
      Row.SmallCandidates.Calls = Row.SmallCandidates.Nanoseconds = 0;
      for (Counter &Count : Row.HostCalls)
        Count = 0;
    }
    BySite.clearCounts();
    ByShape.clearCounts();
    BytesToDevice = BytesFromDevice = BytesHashed = 0;
    BytesCopiedByHost = BytesRegistered = NanosecondsForHeap = 0;
    NarrowPanels.Calls = NarrowPanels.Nanoseconds = 0;
    for (Hits *Kind : {&Proved, &Fingerprinted, &InPlace})
      Kind->Operands = Kind->Bytes = 0;
    for (PerDevice &Row : ByDevice)
      Row.Calls = 0;
  }
};

} // namespace accel

#endif // ACCEL_REPORT_STATISTICS_H
