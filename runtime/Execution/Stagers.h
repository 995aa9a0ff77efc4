//===- Stagers.h - How tiles and solvers move their operands --------------===//

#ifndef ACCEL_EXECUTION_STAGERS_H
#define ACCEL_EXECUTION_STAGERS_H

#include "Execution/Job.h"
#include "Transfer/HostPasses.h"
#include "Transfer/Pipeline.h"

namespace accel {

/// Takes tiles from the caller's matrices, and commits tiles to them.
class TileStager final : public Stager {
public:
  /// \p Context identifies the cache that has the subproblem's cached copies.
  TileStager(Subproblem &P, const void *Context, Workers &Threads);

  std::span<const Transfer> pack(const Transfer &T, std::byte *Slot) override;
  void unpack(const Transfer &T, const std::byte *Slot) override;

private:
  const Call &C;
  const bool AddsProduct;
  Workers &Threads;
  PerMatrix<std::optional<CacheStager>> Cached;
};

/// Takes a solver's inputs from the caller, and commits its result to staging,
/// or its factors to the caller. Each function throws a Rejection as soon as it
/// knows that the result will be of no use.
class SolverStager final : public Stager {
public:
  SolverStager(Subproblem &P, StagedResult &Staged, const Device &Dev,
               Workers &Threads);

  std::span<const Transfer> pack(const Transfer &T, std::byte *Slot) override;
  bool workAhead(bool IsComputing) override;
  void prepareFor(const Transfer &T) override;
  Transfer clip(const Transfer &T) const override;
  void unpack(const Transfer &T, const std::byte *Slot) override;
  /// Once the pipeline has finished.
  void accept();

private:
  CacheStager cacheStagerFor(const MatrixRef &X) const;
  EdgeSnapshot snapshotOf(const MatrixRef &Contents) const {
    return {P.C[OpA], Contents, Threads};
  }
  void lookUpA();
  void finishA();
  void takeInfo(const std::byte *Slot);
  void requireSafeInputs();
  bool isDigestAccepted() const;

  Subproblem &P;
  StagedResult &Staged;
  const Device &Dev;
  Workers &Threads;
  PerOperand<MatrixRef> Inputs;
  /// The cached copy of A, if it is to stay, and A's transfers.
  CachedCopy *const Cached;
  std::vector<Transfer> Panels;
  std::optional<CacheStager> OfA;
  /// Whether all of A is on the device already.
  bool IsResident = false;
  std::optional<EdgeSnapshot> Edges;
  bool HasWorkedAhead = false;
  /// Set at the first download of A, if A is factored in place.
  std::optional<bool> IsDigestAccepted;
  Magnitude Largest;
};

} // namespace accel

#endif // ACCEL_EXECUTION_STAGERS_H
