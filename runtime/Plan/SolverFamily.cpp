//===- SolverFamily.cpp - A solver's plan ---------------------------------===//
//
// A solver needs all of its input to start, so every operand is whole on the
// device.
//
//===----------------------------------------------------------------------===//

#include "Plan/Family.h"

using namespace accel;

/// Cuts what the routine refers to into transfers, for an operand that is at
/// \p To on the device.
static std::vector<Transfer> panelsOf(Operand Op, const MatrixRef &X, View To) {
  // Sixteen panels overlap well enough, and add little to a triangle.
  const int64_t Max = MaxTransferBytes / sizeOf(X.Element), Min = Max / 128;
  const int64_t Height = std::min(X.Form.Rows, Max);
  const int64_t Width = std::clamp(divideCeil(X.Form.Columns, 16),
                                   divideCeil(Min, Height), Max / Height);
  // An implied diagonal travels too, so that even one element has a transfer.
  const Shape S = X.Form.with(Shape::Stored);
  std::vector<Transfer> Panels;
  for (Range Columns : cut({0, S.Columns}, Width))
    for (Range Rows :
         cut(hull(S.rowsOf(Columns.Begin), S.rowsOf(Columns.End - 1)), Height))
      Panels.push_back(
          {Op,
           X.Element,
           {Rows, Columns},
           {To.Offset + Columns.Begin * To.Ld + Rows.Begin, To.Ld, 0, To.In},
           Rows.size()});
  return Panels;
}

std::optional<DevicePlan> SolverFamily::plan(const Call &C,
                                             const PlanTarget &On) const {
  KernelList List(C);
  DevicePlan &Plan = List.Plan;
  for (Operand X : AllOperands) {
    std::optional<Operand> Place = placeOf(X);
    if (C[X].empty() || !Place)
      continue;
    if (Place != X)
      List.Views[X] = List.Views[*Place];
    else if (X < MatrixCount && On.Where.Homes[X].Kind != Home::Arena)
      List.Views[X] = On.Where.Homes[X].At;
    else
      List.Views[X] = List.allocate(C[X].Element, C[X].Form);
    List.Panels[X] = panelsOf(X, C[X], List.Views[X]);
    for (const Transfer &T : List.Panels[X]) {
      Plan.SlotBytes = std::max(Plan.SlotBytes, T.stagedBytes());
      if (C[X].IsRead)
        Plan.Steps.push_back({T});
    }
  }
  schedule(List, C);
  if (factorsInPlace() && !C[OpDigest].empty())
    List.digest();

  // The kernels run one at a time, and so share the workspace.
  int64_t WorkBytes = 1;
  for (Kernel &K : Plan.Kernels) {
    std::optional<size_t> Needed = isLapack(K.Kind) ? On.WorkspaceFor(K) : 0;
    if (!Needed)
      return std::nullopt;
    K.Work = {Plan.ArenaBytes, Plan.ArenaBytes + int64_t(*Needed)};
    WorkBytes = std::max(WorkBytes, K.Work.size());
  }
  Plan.ArenaBytes += alignTo(WorkBytes, 256);

  auto CommitAll = [&](Operand X, size_t AfterCommits) {
    if (C[X].IsWritten && X != OpInfo)
      for (const Transfer &T : List.Panels[X])
        Plan.Commits.push_back({T, Plan.Kernels.size(), AfterCommits});
  };
  const size_t Earlier = Plan.Commits.size();
  for (Operand X : AllOperands)
    if (X != OpA || !factorsInPlace())
      CommitAll(X, Earlier);
  // Factors come last, so that they can be judged before any is downloaded.
  if (factorsInPlace())
    CommitAll(OpA, Plan.Commits.size());
  return Plan.ArenaBytes <= On.MemoryBytes ? std::optional(std::move(Plan))
                                           : std::nullopt;
}
