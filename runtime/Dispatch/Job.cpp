//===- Job.cpp - An offloaded call, as the cards share it -----------------===//
//
// A share is the same routine on sub-blocks, except of a rank update, where it
// is a trapezoid. The host has no routine for that, so those shares are
// committed in order, and what is left is always one triangle.
//
//===----------------------------------------------------------------------===//

#include "Dispatch/Job.h"

using namespace accel;

Job::Job(const Call &C, const Placement &Where) {
  for (auto [Card, Range] : Where.shares()) {
    Part &Next = Parts.emplace_back(Part{Card, C, Where.Keeps});
    if (Where.Count > 1 && isRankUpdate(C.Kind))
      Next.Where.Columns = Range;
    else if (Where.Count > 1)
      Next.C = C.restrictedTo(areaOf(C, Range));
  }
}

bool Job::hasCommitted() const {
  return std::ranges::any_of(Parts, &Part::Committed);
}

std::vector<Call> Job::remainder() const {
  std::vector<Call> Calls;
  std::vector<Commit> Undone;
  for (const Part &P : Parts) {
    Undone.insert(Undone.end(), P.Plan.Commits.begin() + ptrdiff_t(P.Committed),
                  P.Plan.Commits.end());
    if (P.Where.Columns && &P != &Parts.back())
      continue;
    for (std::span<const Commit> Left = Undone; !Left.empty();)
      Calls.push_back(takeRemainder(P.C, Left));
    Undone.clear();
  }
  return Calls;
}
