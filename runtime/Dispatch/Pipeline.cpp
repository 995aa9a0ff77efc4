//===- Pipeline.cpp - Carrying out a tile plan ----------------------------===//
//
// Five stages overlap: packing, upload, compute, download and unpacking. The
// calling thread drives them all. It never blocks on one direction while the
// other might need it, so the overlap does not depend on predicted rates.
//
// The caller's memory is written in one place, commit(), and only after the
// device has reported success for the download and so for all work before it.
//
//===----------------------------------------------------------------------===//

#include "Dispatch/Pipeline.h"

#include <thread>

using namespace accel;

// A slot's event has the slot's number, and stands for its latest copy.
static Event uploadSlot(size_t Upload) {
  return Event(Upload % Pipeline::SlotsPerRing);
}

static Event downloadSlot(size_t Download) {
  return Event(Pipeline::SlotsPerRing + Download % Pipeline::SlotsPerRing);
}

/// The event that shows that \p Count kernels have run. Should a later kernel
/// have taken it over, it shows that all the more.
static Event kernelsDone(size_t Count) {
  return Event(Pipeline::Slots + (Count - 1) % 128);
}

Copy Pipeline::copyOf(const Transfer &T, Event Slot) const {
  Copy C{Pinned + size_t(Slot) * SlotBytes, T.StagingLd * ElementBytes,
         T.OnDevice.Offset * ElementBytes,  T.OnDevice.Ld * ElementBytes,
         T.Area.Rows.size() * ElementBytes, size_t(T.Area.Columns.size())};
  if (T.StagingLd == T.OnDevice.Ld) {
    C.Width = C.HostPitch = C.DevicePitch = T.stagedElements() * ElementBytes;
    C.Count = 1;
  }
  return C;
}

void Pipeline::startUpload(const Transfer &T, size_t AfterKernels) {
  Event Slot = uploadSlot(Uploads++);
  Copy C = copyOf(T, Slot);
  Host.pack(T, C.Host);
  if (AfterKernels)
    Dev.waitFor(Queue::Upload, kernelsDone(AfterKernels));
  Dev.upload(C);
  Dev.record(Queue::Upload, Slot);
  BytesUploaded += C.Width * C.Count;
}

void Pipeline::startKernel(const Kernel &K) {
  if (UploadsAwaited < Uploads)
    Dev.waitFor(Queue::Compute, uploadSlot(Uploads - 1));
  UploadsAwaited = Uploads;
  Dev.run(K);
  Dev.record(Queue::Compute, kernelsDone(++Kernels));
}

/// Whether nothing but a busy slot can hold up the next step.
bool Pipeline::canStartStep() const {
  return Steps < Plan.Steps.size() &&
         Plan.Steps[Steps].AfterCommits <= Committed;
}

bool Pipeline::startStep() {
  if (!canStartStep())
    return false;
  const Step &Next = Plan.Steps[Steps];
  if (const auto *T = std::get_if<Transfer>(&Next.Work)) {
    if (Uploads >= SlotsPerRing && !Dev.isDone(uploadSlot(Uploads)))
      return false;
    startUpload(*T, Next.AfterKernels);
  } else {
    startKernel(std::get<Kernel>(Next.Work));
  }
  ++Steps;
  return true;
}

bool Pipeline::startDownload() {
  if (Downloads == Plan.Commits.size() || Downloads == Committed + SlotsPerRing)
    return false;
  const Commit &Next = Plan.Commits[Downloads];
  if (Next.AfterKernels > Kernels)
    return false;
  Event Slot = downloadSlot(Downloads++);
  Copy C = copyOf(Next, Slot);
  Dev.waitFor(Queue::Download, kernelsDone(Next.AfterKernels));
  Dev.download(C);
  Dev.record(Queue::Download, Slot);
  BytesDownloaded += C.Width * C.Count;
  return true;
}

bool Pipeline::commit() {
  Event Slot = downloadSlot(Committed);
  if (Committed == Downloads || !Dev.isDone(Slot))
    return false;
  const Commit &Next = Plan.Commits[Committed];
  Host.unpack(Next, copyOf(Next, Slot).Host);
  ++Committed;
  return true;
}

void Pipeline::waitForProgress(unsigned Attempt) {
  if (Committed == Downloads)
    Dev.finish(uploadSlot(Uploads));
  else if (!canStartStep())
    Dev.finish(downloadSlot(Committed));
  else if (Attempt < 1000) // No device can wait for the first of two events.
    std::this_thread::yield();
  else
    std::this_thread::sleep_for(std::chrono::microseconds(50));
}

void Pipeline::run() {
  // Feeding the device comes before unpacking, which nothing waits for yet.
  for (unsigned Idle = 0; Committed < Plan.Commits.size();) {
    if (startDownload() || startStep() || commit())
      Idle = 0;
    else
      waitForProgress(Idle++);
  }
}
