//===- PinnedMemory.h - Pinning a call's operands -------------------------===//

#ifndef ACCEL_EXECUTION_PINNEDMEMORY_H
#define ACCEL_EXECUTION_PINNEDMEMORY_H

#include "Execution/ProcessInfo.h"
#include "Execution/Registrations.h"
#include "Policy/CostModel.h"
#include "Support/Workers.h"

namespace accel {

/// Tells the policy which operands are pinned or could be, and pins those that
/// it chooses. Whatever goes wrong here leaves an operand staged.
class PinnedMemory {
public:
  /// Keeps a call's operands pinned while it is in scope.
  class Hold {
  public:
    Hold(PinnedMemory &Owner, const Call &C, const Placement &Where);
    ~Hold();
    Hold(const Hold &) = delete;
    Hold &operator=(const Hold &) = delete;

    /// Those of the placement's direct operands that may be transferred so.
    MatrixSet Pinned;

  private:
    void registerWanted(const Call &C, MatrixSet Wanted);
    bool take(const MatrixRef &X, Operand Op);

    PinnedMemory &Owner;
    /// Null if nothing is held.
    Registrations *Listed = nullptr;
    PerMatrix<Registrations::Entry *> Used{};
  };

  PinnedMemory(const ProcessInfo &Here, DeviceHealth &Health, Statistics &Stats)
      : Here(Here), Health(Health), Stats(Stats) {}

  /// To be called when a device has been started. Throws DeviceError.
  void start(const DeviceInfo &About);
  bool isStarted() const { return Listed != nullptr; }
  /// Waits until no other thread is calling the driver from here.
  void drain();

  /// Sets what \p Known says of pinning. Until a device has been started, it
  /// knows only of the pinned heap.
  void survey(const Call &C, Reuses &Known);

  /// Measures packing and pinning, if that is yet to be done and may be.
  /// Returns whether it has.
  bool measure(Workers &Threads);
  /// Puts what has been measured into \p Rates.
  void correct(Profile &Rates) const;

private:
  /// Runs have to repeat if there is a profile or a threshold.
  bool mayMeasure() const { return !Here.Saved && !Here.Opts.Threshold; }
  Range blockOf(Range Bytes) const;
  bool mayRegister(Registrations &All);
  void classify(Registrations &All, Range Bytes, bool MayRegister, Reuse &Own);
  void noteRefusal(const std::string &Why);

  const ProcessInfo &Here;
  DeviceHealth &Health;
  Statistics &Stats;
  std::atomic<bool> IsStarting = false;
  std::atomic<Registrations *> Listed = nullptr;
  /// Zero until they have been measured.
  std::atomic<double> PackRate = 0, RegisterRate = 0;
  /// How often the driver has refused, and for how many more calls it is
  /// therefore not asked. The lock of Listed guards them.
  int Refusals = 0;
  int64_t Pause = 0;
};

} // namespace accel

#endif // ACCEL_EXECUTION_PINNEDMEMORY_H
