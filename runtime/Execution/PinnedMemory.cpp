//===- PinnedMemory.cpp - Pinning a call's operands -----------------------===//

#include "Execution/PinnedMemory.h"

#include "Heap/Blocks.h"
#include "Support/HostMemory.h"
#include "Transfer/CopyRates.h"
#include "Transfer/PageCheck.h"

using namespace accel;

/// By default, half of what this rank can expect of the node's or the job's
/// memory. The rest is left for whatever else the program comes to need.
static int64_t capFor(const ProcessInfo &Here) {
  const std::optional<MemoryCap> &Given = Here.Opts.PinnedMemory;
  // Memory that is pinned for one call is in use anyway.
  if (!Given && !Here.Heap)
    return INT64_MAX;
  const double Share = double(std::min(spareHostBytes() / Here.Self.LocalCount,
                                       spareAddressSpace())) +
                       double(residentBytes());
  return int64_t(
      std::clamp(Given ? Given->bytesOf(Share) : Share / 2, 0.0, 0x1p62));
}

void PinnedMemory::start(const DeviceInfo &About) {
  if (About.Api->OpenRegistrar && !IsStarting.exchange(true))
    Listed = new Registrations(About.Api->OpenRegistrar(About), Here.Heap,
                               capFor(Here), Health, Stats);
}

void PinnedMemory::drain() {
  if (Registrations *All = Listed)
    All->drain();
}

static Range pagesOf(Range Bytes) {
  return {Bytes.Begin / pageBytes() * pageBytes(),
          alignTo(Bytes.End, pageBytes())};
}

/// It is empty unless the pinned heap has all of \p Bytes in one block.
Range PinnedMemory::blockOf(Range Bytes) const {
  if (!Here.Heap)
    return {};
  const abi::HeapBlock Found = Here.Heap->Find(Bytes.Begin);
  const Range Block{int64_t(Found.Begin), int64_t(Found.Begin + Found.Bytes)};
  return contains(Block, Bytes) ? Block : Range();
}

void PinnedMemory::noteRefusal(const std::string &Why) {
  Stats.PinningProblem.publish(Why);
  Pause = (int64_t(1) << std::min(Refusals++, 20)) - 1;
}

bool PinnedMemory::mayRegister(Registrations &All) {
  if (!All.driver().isDriverShared())
    return --Pause < 0;
  All.sweep([](const Registrations::Entry &) { return true; });
  return false;
}

void PinnedMemory::classify(Registrations &All, Range Bytes, bool MayRegister,
                            Reuse &Own) {
  if (const Registrations::Entry *Ours = All.meeting(Bytes)) {
    if (contains(Ours->Pages, Bytes) && All.isCurrent(*Ours))
      Own.Pages = Pinning::Pinned;
    return;
  }
  if (All.driver().isPinnedByProgram(Bytes)) {
    Own.Pages = Pinning::Pinned;
    return;
  }
  const Range Block = blockOf(Bytes);
  if (!MayRegister && !Block.empty() && All.driver().isDriverShared())
    Stats.PinningProblem.publish(
        "the program uses the GPU's driver itself, and a registration of "
        "accel's could make one of its own fail");
  if (Here.Heap && Block.empty() && Bytes.size() >= int64_t(heap::LeastBytes))
    Stats.HasStrayOperand = true;
  if (!MayRegister)
    return;
  const int64_t Wanted = (Block.empty() ? pagesOf(Bytes) : Block).size();
  if (!All.hasRoomFor(Wanted)) {
    if (!Block.empty() && All.cap() > 0)
      Stats.PinningProblem.publish(
          "the pinned heap has reached its cap; raise ACCEL_PINNED_MEMORY");
    return;
  }
  Own.Pages = Block.empty() ? Pinning::Pageable : Pinning::InHeap;
  // The gain of a single call is too narrow to bet on a guess.
  const bool IsRateKnown = Here.Saved || mayMeasure();
  Own.BytesToRegister =
      IsRateKnown || !Block.empty() ? float(Wanted) : INFINITY;
}

void PinnedMemory::survey(const Call &C, Reuses &Known) {
  PerMatrix<Range> Spans{};
  for (Operand Op : AllMatrices)
    if (suitsDirectTransfer(C[Op]))
      Spans[Op] = C[Op].span();
  if (std::ranges::all_of(Spans, &Range::empty))
    return;
  Registrations *All = Listed;
  if (!All) {
    for (Operand Op : AllMatrices) {
      const Range Block = Spans[Op].empty() ? Range() : blockOf(Spans[Op]);
      Known[Op].Pages = Block.empty() ? Pinning::Unsuited : Pinning::InHeap;
      Known[Op].BytesToRegister = float(Block.size());
    }
    return;
  }
  All->locked([&] {
    All->sweep();
    const bool MayRegister = mayRegister(*All);
    for (Operand Op : AllMatrices)
      if (!Spans[Op].empty())
        classify(*All, Spans[Op], MayRegister, Known[Op]);
  });
}

bool PinnedMemory::measure(Workers &Threads) {
  constexpr int64_t SampleBytes = 4 << 20;
  Registrations *All = Listed;
  if (!All || !mayMeasure() || RegisterRate > 0 || !All->beginTransfers())
    return false;
  All->locked([&] {
    if (PackRate == 0)
      PackRate = samplePackRate(Threads);
    std::string Refusal;
    if (RegisterRate == 0)
      RegisterRate = sampleRegisterRate(All->driver(), SampleBytes, Refusal);
    if (!Refusal.empty())
      noteRefusal(Refusal);
  });
  All->endTransfers();
  return RegisterRate > 0;
}

void PinnedMemory::correct(Profile &Rates) const {
  // Pinning is measured when it first looks useful, so until then it gets the
  // benefit of the doubt.
  constexpr double BestCase = 4;
  if (!isStarted() || !mayMeasure())
    return;
  if (PackRate > 0)
    Rates.scaleHost(PackRate / Rates.PackRate);
  Rates.RegisterRate *=
      RegisterRate > 0 ? RegisterRate / Profile().RegisterRate : BestCase;
}

PinnedMemory::Hold::Hold(PinnedMemory &Owner, const Call &C,
                         const Placement &Where)
    : Owner(Owner) {
  Registrations *All = Owner.Listed;
  if (Where.Via.direct().none() || !All || !All->beginTransfers())
    return;
  Listed = All;
  All->locked([&] {
    registerWanted(C, Where.Registers);
    for (Operand Op : AllMatrices)
      Pinned[Op] = Where.Via.direct()[Op] && (Used[Op] || take(C[Op], Op));
  });
}

PinnedMemory::Hold::~Hold() {
  if (!Listed)
    return;
  for (Registrations::Entry *Each : Used)
    if (Each)
      --Each->Users;
  Listed->locked([&] { Listed->sweep(); });
  Listed->endTransfers();
}

void PinnedMemory::Hold::registerWanted(const Call &C, MatrixSet Wanted) {
  PerMatrix<Range> Pages{};
  MatrixSet IsLasting;
  for (Operand Op : AllMatrices) {
    if (!Wanted[Op])
      continue;
    const Range Block = Owner.blockOf(C[Op].span());
    IsLasting[Op] = !Block.empty();
    Pages[Op] = IsLasting[Op] ? Block : pagesOf(C[Op].span());
  }
  // Operands that share a page have to share a registration.
  for (size_t Round = 1; Round < MatrixCount; ++Round)
    for (Range &One : Pages)
      for (Range &Other : Pages)
        if (!intersect(One, Other).empty())
          One = Other = hull(One, Other);

  for (Operand Op : AllMatrices) {
    if (!Wanted[Op] || Listed->meeting(Pages[Op]) ||
        !Listed->hasRoomFor(Pages[Op].size()))
      continue;
    std::string Refusal;
    Used[Op] = Listed->add(Pages[Op], IsLasting[Op], Refusal);
    if (!Used[Op])
      return Owner.noteRefusal(Refusal);
    ++Used[Op]->Users;
  }
}

/// Uses a registration that was there before, if it can be trusted.
bool PinnedMemory::Hold::take(const MatrixRef &X, Operand Op) {
  Registrations::Entry *Ours = Listed->meeting(X.span());
  if (Ours ? !contains(Ours->Pages, X.span()) || !Listed->isCurrent(*Ours)
           : !Listed->driver().isPinnedByProgram(X.span()))
    return false;
  if (arePagesCurrent(X, Listed->driver())) {
    if (Ours)
      ++(Used[Op] = Ours)->Users;
    return true;
  }
  Owner.Stats.PinningProblem.publish(
      "a registration had outlived its pages; unregister memory before it is "
      "freed or remapped");
  if (Ours)
    Listed->spoil(*Ours);
  return false;
}
