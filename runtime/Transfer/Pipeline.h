//===- Pipeline.h - Carrying out a plan -----------------------------------===//

#ifndef ACCEL_TRANSFER_PIPELINE_H
#define ACCEL_TRANSFER_PIPELINE_H

#include "Plan/DevicePlan.h"

namespace accel {

/// Moves blocks between the caller's matrices and slots of pinned memory.
class Stager {
public:
  virtual ~Stager() = default;
  /// Returns the pieces of \p T that have to be uploaded, which it has put into
  /// the slot one after the other.
  virtual std::span<const Transfer> pack(const Transfer &T,
                                         std::byte *Slot) = 0;
  virtual void unpack(const Transfer &T, const std::byte *Slot) = 0;

  /// The part of a commit that is still wanted, which starts where \p T does.
  virtual Transfer clip(const Transfer &T) const { return T; }
  /// Called just before the download of \p T is started.
  virtual void prepareFor(const Transfer &) {}
  /// Does a little of any work that need not wait for the device. Returns false
  /// if there is none. \p IsComputing says that a kernel has been started.
  virtual bool workAhead(bool /*IsComputing*/) { return false; }
};

/// The bytes that have crossed the link, and those of them that the host has
/// copied to or from a slot.
struct Traffic {
  uint64_t Uploaded = 0, Downloaded = 0, Staged = 0;
};

class Pipeline {
public:
  /// In each direction: one for the host, one for the link, and one ready.
  static constexpr size_t SlotsPerRing = 3;
  static constexpr size_t Slots = 2 * SlotsPerRing;

  /// \p Pinned holds Slots slots of \p SlotBytes each.
  Pipeline(Queues &Dev, Stager &Host, const DevicePlan &Plan, std::byte *Pinned,
           size_t SlotBytes)
      : Dev(Dev), Host(Host), Plan(Plan), Pinned(Pinned), SlotBytes(SlotBytes) {
  }

  /// If this throws, exactly committed() commits have been made.
  void run() { runTogether(std::array{this}, false); }

  /// Runs pipelines on different devices. With \p InOrder, none commits
  /// anything before those ahead of it are done.
  static void runTogether(std::span<Pipeline *const> All, bool InOrder);

  size_t committed() const { return Committed; }
  /// Whether the device has been told to write the caller's memory itself.
  bool hasDownloadedDirectly() const { return IsOutputTouched; }
  const Traffic &traffic() const { return Moved; }

private:
  bool isDone() const { return Committed == Plan.Commits.size(); }
  /// The part of \p T that is direct, and the part that is staged.
  std::pair<Transfer, Transfer> split(const Transfer &T,
                                      MatrixSet Direct) const;
  void send(Queue Q, const Copy &C, bool IsStaged);
  bool startDownload();
  bool startStep();
  void startUpload(const Transfer &T, size_t AfterKernels);
  void startKernel(const Kernel &K);
  bool commit();
  void waitForProgress(unsigned Attempt);
  bool canStartStep() const;
  std::byte *memoryOf(Event Slot) const {
    return Pinned + size_t(Slot) * SlotBytes;
  }

  Queues &Dev;
  Stager &Host;
  const DevicePlan &Plan;
  std::byte *const Pinned;
  const size_t SlotBytes;

  // How many of each have been started.
  size_t Steps = 0;
  size_t Uploads = 0;
  size_t Kernels = 0;
  size_t Downloads = 0;
  /// How many uploads the compute queue has been told to wait for.
  size_t UploadsAwaited = 0;
  size_t Committed = 0;
  bool IsOutputTouched = false;
  Traffic Moved;
};

} // namespace accel

#endif // ACCEL_TRANSFER_PIPELINE_H
