//===- Recorder.h - Timing what a pipeline does ---------------------------===//

#ifndef ACCEL_TRANSFER_RECORDER_H
#define ACCEL_TRANSFER_RECORDER_H

#include "Support/Clock.h"
#include "Transfer/Pipeline.h"

namespace accel {

/// Stands between a pipeline and both its device and its stager. The device's
/// work is timed by the device's own clock.
class Recorder final : public Queues, public Stager {
public:
  Recorder(Device &Dev, Stager &Host, int Index);

  /// Once the pipeline has finished.
  std::vector<TimedSpan> takeSpans();

  void select() override { Dev.select(); }
  void upload(const Copy &C) override;
  void run(const Kernel &K) override;
  void download(const Copy &C) override;
  void record(Queue Q, Event E) override { Dev.record(Q, E); }
  void waitFor(Queue Q, Event E) override { Dev.waitFor(Q, E); }
  bool isDone(Event E) override { return Dev.isDone(E); }
  void finish(Event E) override { Dev.finish(E); }

  std::span<const Transfer> pack(const Transfer &T, std::byte *Slot) override;
  void unpack(const Transfer &T, const std::byte *Slot) override;
  Transfer clip(const Transfer &T) const override { return Host.clip(T); }
  void prepareFor(const Transfer &T) override { Host.prepareFor(T); }
  bool workAhead(bool IsComputing) override {
    return Host.workAhead(IsComputing);
  }

  static constexpr char KernelQueue[] = "kernels";

private:
  template <class Function>
  void timeOnDevice(Queue Q, const char *Name, std::array<int64_t, 3> Sizes,
                    const Function &Start);

  Device &Dev;
  Stager &Host;
  int Index;
  double Origin = now();
  std::vector<TimedSpan> OnHost, OnDevice;
};

} // namespace accel

#endif // ACCEL_TRANSFER_RECORDER_H
