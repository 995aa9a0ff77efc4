//===- Pipeline.cpp - Carrying out a plan ---------------------------------===//
//
// Five stages overlap: packing, upload, compute, download and unpacking. The
// calling thread drives them all. It never blocks on one direction while the
// other might need it, so the overlap does not depend on predicted rates.
//
// A staged result leaves the pipeline in one place, commit(), and only after
// the device has reported success for the download and so for all work before
// it. A direct download counts as committed at the same point, but may have
// written anything by then, so a route has one only where that can be undone.
//
// A direct transfer takes its turn in the ring of slots like any other, for the
// sake of the slot's event and of the squares on a triangle's diagonal.
//
//===----------------------------------------------------------------------===//

#include "Transfer/Pipeline.h"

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

std::pair<Transfer, Transfer> Pipeline::split(const Transfer &T,
                                              MatrixSet Direct) const {
  if (T.Op < MatrixCount && Direct[T.Op])
    return T.splitAtDiagonal(Plan.Pinned[T.Op].Form);
  return {T.band({}), T};
}

void Pipeline::send(Queue Q, const Copy &C, bool IsStaged) {
  const bool IsUp = Q == Queue::Upload;
  IsUp ? Dev.upload(C) : Dev.download(C);
  (IsUp ? Moved.Uploaded : Moved.Downloaded) += C.Width * C.Count;
  Moved.Staged += IsStaged ? C.Width * C.Count : 0;
}

void Pipeline::startUpload(const Transfer &T, size_t AfterKernels) {
  // Even if this step has nothing to send, later ones rely on its wait.
  if (AfterKernels)
    Dev.waitFor(Queue::Upload, kernelsDone(AfterKernels));
  Event Slot = uploadSlot(Uploads);
  std::byte *Staged = memoryOf(Slot);
  const auto [Direct, Rest] = split(T, Plan.Via.Uploads);
  if (!Direct.Area.empty())
    send(Queue::Upload, Direct.copy(Plan.Pinned[T.Op]), /*IsStaged=*/false);
  std::span<const Transfer> Pieces;
  if (!Rest.Area.empty())
    Pieces = Host.pack(Rest, Staged);
  if (Pieces.empty() && Direct.Area.empty())
    return;
  ++Uploads;
  for (const Transfer &Piece : Pieces) {
    send(Queue::Upload, Piece.copy(Staged), /*IsStaged=*/true);
    Staged += Piece.stagedBytes();
  }
  Dev.record(Queue::Upload, Slot);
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
  if (Next.Upload) {
    if (Uploads >= SlotsPerRing && !Dev.isDone(uploadSlot(Uploads)))
      return false;
    startUpload(*Next.Upload, Next.AfterKernels);
  } else {
    startKernel(Plan.Kernels[Kernels]);
  }
  ++Steps;
  return true;
}

bool Pipeline::startDownload() {
  if (Downloads == Plan.Commits.size() || Downloads == Committed + SlotsPerRing)
    return false;
  const Commit &Next = Plan.Commits[Downloads];
  if (Next.AfterKernels > Kernels || Next.AfterCommits > Committed)
    return false;
  Host.prepareFor(Next);
  Event Slot = downloadSlot(Downloads++);
  Dev.waitFor(Queue::Download, kernelsDone(Next.AfterKernels));
  const auto [Direct, Rest] = split(Host.clip(Next), Plan.Via.Downloads);
  if (!Direct.Area.empty()) {
    IsOutputTouched = true;
    send(Queue::Download, Direct.copy(Plan.Pinned[Next.Op]),
         /*IsStaged=*/false);
  }
  if (!Rest.Area.empty())
    send(Queue::Download, Rest.copy(memoryOf(Slot)), /*IsStaged=*/true);
  Dev.record(Queue::Download, Slot);
  return true;
}

bool Pipeline::commit() {
  Event Slot = downloadSlot(Committed);
  if (Committed == Downloads || !Dev.isDone(Slot))
    return false;
  const Transfer Staged =
      split(Host.clip(Plan.Commits[Committed]), Plan.Via.Downloads).second;
  if (!Staged.Area.empty())
    Host.unpack(Staged, memoryOf(Slot));
  ++Committed;
  return true;
}

/// No device can wait for the first of two events.
static void pause(unsigned Attempt) {
  if (Attempt < 1000)
    std::this_thread::yield();
  else
    std::this_thread::sleep_for(std::chrono::microseconds(50));
}

void Pipeline::waitForProgress(unsigned Attempt) {
  if (Committed == Downloads)
    Dev.finish(uploadSlot(Uploads));
  else if (!canStartStep())
    Dev.finish(downloadSlot(Committed));
  else
    pause(Attempt);
}

void Pipeline::runTogether(std::span<Pipeline *const> All, bool InOrder) {
  for (unsigned Idle = 0;;) {
    Pipeline *Last = nullptr;
    size_t Running = 0;
    bool HasMoved = false;
    for (Pipeline *P : All) {
      if (P->isDone())
        continue;
      if (All.size() > 1)
        P->Dev.select();
      // Feeding the device comes before unpacking, which nothing waits for yet.
      HasMoved |= P->startDownload() || P->startStep() ||
                  (!(InOrder && Running) && P->commit()) ||
                  P->Host.workAhead(P->Kernels > 0);
      Last = P;
      ++Running;
    }
    if (!Last)
      return;
    if (HasMoved)
      Idle = 0;
    else if (Running == 1)
      Last->waitForProgress(Idle++);
    else
      pause(Idle++);
  }
}
