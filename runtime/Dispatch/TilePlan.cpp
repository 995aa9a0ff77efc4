//===- TilePlan.cpp - A call as uploads, kernels and commits --------------===//

#include "Dispatch/PlanBuilder.h"

using namespace accel;

std::optional<TilePlan> accel::planTiles(const Operation &Op,
                                         const Profile &Rates,
                                         int64_t MemoryBytes) {
  if (Op.Count > 1)
    return planBatch(Op, Rates, MemoryBytes);
  std::optional<Blocking> Blocks = chooseBlocking(Op, Rates, MemoryBytes);
  if (!Blocks)
    return std::nullopt;
  PlanBuilder Builder(Op, *Blocks);
  Timing Times(Op, Rates, Blocks->UploadBytes);
  if (Op.Kind == Family::Gemm)
    planGemm(Builder, Op, *Blocks, Times);
  else if (isSided(Op.Kind))
    planSided(Builder, Op, *Blocks, Times);
  else
    planRankUpdate(Builder, Op, *Blocks, Times);
  return Builder.take();
}

Call accel::takeRemainder(const Call &C, std::span<const Commit> &Left) {
  Rect Part = Left.front().Area;
  while (Left = Left.subspan(1), !Left.empty()) {
    Rect Next = Left.front().Area, Both = hull(Part, Next);
    // Outside gemm, commits advance in one direction, so the rest is one block.
    if (C.Kind == Family::Gemm && Both.area() != Part.area() + Next.area())
      break;
    Part = Both;
  }
  return C.restrictedTo(Part);
}
