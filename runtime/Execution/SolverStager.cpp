//===- SolverStager.cpp - Moving a solver's operands ----------------------===//
//
// A is factored or used in its cached copy, if it is to stay, so that BLAS
// calls and solves before and after find it there. All else is in the arena.
//
// A vendor's solver need not report what is not finite, and may return finite
// factors for it. So inputs and results are scanned. A factorisation is brief
// enough for that to matter, and has its input scanned while it runs. Its
// factors are scanned as they are unpacked. If they are downloaded directly, a
// digest from the device stands in for them, and only if that leaves a doubt
// does the host read them.
//
//===----------------------------------------------------------------------===//

#include "Execution/Stagers.h"

#include "Residency/Proofs.h"

#include <cstring>
#include <utility>

using namespace accel;

SolverStager::SolverStager(Subproblem &P, StagedResult &Staged,
                           const Device &Dev, Workers &Threads)
    : P(P), Staged(Staged), Dev(Dev), Threads(Threads), Cached(P.Cached[OpA]),
      Largest(P.C.Element) {
  // An iteration need not end on a matrix that is not safe.
  if (!Staged.InPlace &&
      std::isfinite(Staged.Solver.safeMagnitude(P.C.Element)))
    requireSafeInputs();
  for (Operand Op : AllOperands)
    if (P.C[Op].IsRead)
      Inputs[Op] = Staged.gather(Op);
  if (Cached)
    lookUpA();
}

/// The pass proves nothing across a LAPACK call, so only fingerprints count.
CacheStager SolverStager::cacheStagerFor(const MatrixRef &X) const {
  const uint64_t Now = Proofs::get().serial();
  return {X.stored(), *Cached, Threads, {Now, Now}, P.Saved[OpA]};
}

/// Finds out whether the factors that a solve reads are all on the device.
void SolverStager::lookUpA() {
  const MatrixRef &A = P.C[OpA];
  for (const Step &Each : P.Plan.Steps)
    if (Each.Upload && Each.Upload->Op == OpA)
      Panels.push_back(*Each.Upload);
  CacheStager &Own = OfA.emplace(cacheStagerFor(A));
  if (!A.IsWritten) {
    auto IsThere = [&](const Transfer &T) { return Own.hasEveryBlock(T); };
    Edges = snapshotOf(Inputs[OpA]);
    IsResident = Cached->Edges == Edges &&
                 (A.IsRowMajor || std::ranges::all_of(Panels, IsThere));
  }
  if (IsResident) {
    P.Saved[OpA].Fingerprinted += int64_t(A.bytes());
    return;
  }
  Cached->Edges.reset();
  // It goes up transposed, so no block will be a copy of the host's.
  if (A.IsRowMajor)
    Own.invalidate(A.Form.bounds());
}

/// Once A's last panel has been packed.
void SolverStager::finishA() {
  const MatrixRef &A = P.C[OpA];
  // A solver may use all of the square.
  if (A.IsWritten)
    cacheStagerFor(A).invalidate(A.Form.bounds());
  // Unless a thread has raced with the call, these are the bytes that went.
  else if (A.IsRowMajor || Edges == snapshotOf(A))
    Cached->Edges = std::move(Edges);
}

std::span<const Transfer> SolverStager::pack(const Transfer &T,
                                             std::byte *Slot) {
  if (!P.C[T.Op].IsRead) {
    if (FallbackReason Why = Staged.Solver.deriveTau(Staged.Result))
      throw Rejection{*Why};
    Inputs[T.Op] = Staged.Result[T.Op];
  }
  const bool IsCached = OfA && T.Op == OpA;
  if (IsCached && IsResident)
    return {};
  std::span<const Transfer> Pieces(&T, 1);
  if (IsCached && !P.C.IsRowMajor)
    Pieces = OfA->pack(T, Slot);
  else
    packBlock(Inputs[T.Op], T, Slot, Threads);
  if (IsCached && T.Area == Panels.back().Area)
    finishA();
  return Pieces;
}

void SolverStager::requireSafeInputs() {
  if (!Staged.areInputsSafe())
    throw Rejection{Reason::NonFinite};
}

bool SolverStager::workAhead(bool IsComputing) {
  if (Staged.InPlace)
    return Staged.InPlace->advance();
  if (!IsComputing || std::exchange(HasWorkedAhead, true))
    return false;
  // A row-major call has touched the staging already, with its inputs.
  if (Staged.areInputsSafe() && !P.C.IsRowMajor)
    for (Operand Op : AllMatrices)
      if (Staged.Result[Op].IsWritten)
        prefault(Staged.Result[Op], Threads);
  return true;
}

/// Everything but A has been committed, and so has been scanned.
bool SolverStager::isDigestAccepted() const {
  const MatrixRef &Digest = Staged.Result[OpDigest];
  return !Digest.empty() && std::isfinite(Largest.value()) &&
         std::isfinite(largestIn(Digest, Threads)) &&
         Staged.Solver.acceptsDigest(P.C, Staged.Result, Digest);
}

void SolverStager::prepareFor(const Transfer &T) {
  if (!Staged.InPlace || T.Op != OpA)
    return;
  if (!IsDigestAccepted) {
    IsDigestAccepted = isDigestAccepted();
    if (IsDigestAccepted == false)
      Staged.InPlace->want();
    // Without a backup, this is the last chance to reject the call.
    if (!Staged.InPlace->isWanted())
      requireSafeInputs();
  }
  Staged.InPlace->giveUp(T.Area.Columns.End);
}

Transfer SolverStager::clip(const Transfer &T) const {
  Transfer Wanted = T;
  Wanted.Area = intersect(T.Area, Staged.Result[T.Op].Form.bounds());
  return Wanted;
}

void SolverStager::takeInfo(const std::byte *Slot) {
  const MatrixRef &Info = Staged.Result[OpInfo];
  std::memcpy(Info.Data, Slot, sizeOf(Info.Element));
  // A backup may go on while the factors are downloaded.
  if (!Staged.InPlace || Info.integer(0) != 0)
    requireSafeInputs();
  if (Info.integer(0) != 0)
    throw Rejection{Info.integer(0) > 0 ? Reason::Singular : Reason::Declined};
  if (FallbackReason Why =
          Staged.Solver.narrow(Staged.Result, Dev.eigenvaluesFound()))
    throw Rejection{*Why};
}

void SolverStager::unpack(const Transfer &T, const std::byte *Slot) {
  if (T.Op == OpInfo)
    return takeInfo(Slot);
  const MatrixRef &Into = Staged.Result[T.Op];
  auto OffsetOf = [&](int64_t Row, int64_t Column) {
    return ((Column - T.Area.Columns.Begin) * T.StagingLd + Row -
            T.Area.Rows.Begin) *
           sizeOf(T.Element);
  };
  const MatrixRef InSlot{const_cast<std::byte *>(Slot) + OffsetOf(0, 0),
                         T.StagingLd, Into.Form, Into.Element};
  std::optional<CacheStager> Kept;
  if (Cached && T.Op == OpA && !P.C.IsRowMajor)
    Kept.emplace(cacheStagerFor(P.C[OpA].as(Into.Form.with(Shape::Stored))));
  // A thread does all that there is to do with a strip while it is in cache.
  forEachStrip(Into, T.Area.Columns, 1, Threads, [&](Range Columns) {
    Transfer Strip = T;
    Strip.Area.Columns = Columns;
    const std::byte *Start = InSlot.at(T.Area.Rows.Begin, Columns.Begin);
    unpackBlock(Into, Strip, Start, Threads);
    if (!isInteger(T.Element) && !(Staged.InPlace && T.Op == OpDigest))
      Largest.take(InSlot, Strip.Area);
    if (Kept)
      Kept->recordResult(Strip, Start);
  });
}

void SolverStager::accept() {
  if (Cached && P.C[OpA].IsWritten)
    Cached->Edges = snapshotOf(Staged.Result[OpA]);
  requireSafeInputs();
  if (IsDigestAccepted == true)
    return;
  if (P.Where.Via.Downloads[OpA])
    Largest.take(Staged.Result[OpA], Threads);
  if (!std::isfinite(Largest.value()))
    throw Rejection{Reason::NonFinite};
  Call Given = P.C;
  if (Staged.InPlace)
    Given[OpA] = Staged.InPlace->original();
  if (FallbackReason Why =
          Staged.Solver.accept(Given, Staged.Result, Largest.value()))
    throw Rejection{*Why};
  // Each thread gets a page of every column.
  Threads.forEachPiece({0, P.C.M}, 4096 / sizeOf(P.C.Element), [&](Range Rows) {
    Staged.Solver.finishRows(Staged.Result, Rows);
  });
}
