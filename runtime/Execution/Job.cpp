//===- Job.cpp - An offloaded call, as the devices share it ---------------===//
//
// A subproblem is the same routine on sub-blocks, except of a rank update,
// where it is a trapezoid. The host has no routine for that, so those are
// committed in order, and what is left is always one triangle.
//
//===----------------------------------------------------------------------===//

#include "Execution/Job.h"

using namespace accel;

Job::Job(const Call &C, const Placement &Where) {
  for (auto [Index, Part] : Where.partitions()) {
    Subproblem &Next = Parts.emplace_back(Subproblem{Index, C, Where.Keeps});
    Next.Where.Via = Where.Via;
    if (Where.Count > 1 && C[OpC].Form.Referenced != Shape::Full)
      Next.Where.Columns = Part;
    else if (Where.Count > 1)
      Next.C = familyOf(C.Kind).tiled()->restrictedTo(C, areaOf(C, Part));
  }
}

bool Job::hasWrittenOutput() const {
  return std::ranges::any_of(Parts, [](const Subproblem &P) {
    return P.Committed && familyOf(P.C.Kind).tiled();
  });
}

bool Job::hasLostInput() const {
  if (Staged)
    return Staged->InPlace && Staged->InPlace->isInputLost();
  return std::ranges::any_of(Parts, [](const Subproblem &P) {
    return P.HasDownloadedDirectly && !P.Where.Via.SurvivesFault;
  });
}

void Job::finishOn(const std::function<void(const Call &)> &Host) const {
  const TiledFamily &Kind = *familyOf(Parts.front().C.Kind).tiled();
  std::optional<Rect> Triangle;
  for (const Subproblem &P : Parts) {
    auto Left = std::span(P.Plan.Commits).subspan(P.Committed);
    if (P.Where.Columns)
      for (const Commit &Undone : Left)
        Triangle = hull(Triangle.value_or(Undone.Area), Undone.Area);
    else
      while (!Left.empty())
        Host(Kind.takeRemainder(P.C, Left));
  }
  if (Triangle)
    Host(Kind.restrictedTo(Parts.front().C, *Triangle));
}
