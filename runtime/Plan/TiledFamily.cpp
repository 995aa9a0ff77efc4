//===- TiledFamily.cpp - What all tiled families share --------------------===//

#include "Plan/PlanBuilder.h"

using namespace accel;

/// With matrices outside the arena, the others have to fit in it whole.
static std::optional<Blocking>
blockingFor(const TiledFamily &Kind, const Call &C, const PlanTarget &On) {
  if (!On.Where.hasHomes())
    return chooseBlocking(Kind, C, On.Rates, On.MemoryBytes);
  std::optional<Blocking> Blocks = chooseBlocking(Kind, C, On.Rates, INT64_MAX);
  if (!Blocks || Blocks->Blocks > 1)
    return std::nullopt;
  for (Operand X : AllMatrices) {
    if (On.Where.Homes[X].Kind != Home::Arena)
      Blocks->Allotments[X].Elements = 0;
    if (On.Where.Homes[X].Kind == Home::InPlace)
      Blocks->UploadBytes -= C[X].bytes();
  }
  return Blocks->elements() <= On.MemoryBytes / sizeOf(C.Element)
             ? Blocks
             : std::nullopt;
}

static std::optional<DevicePlan>
planTiles(const TiledFamily &Kind, const Call &C, const PlanTarget &On) {
  if (C.Count > 1)
    return planBatch(C, On.Rates, On.MemoryBytes);
  std::optional<Blocking> Blocks = blockingFor(Kind, C, On);
  if (!Blocks)
    return std::nullopt;
  PlanBuilder Builder(C, *Blocks, On.Where);
  Kind.schedule(Builder, C, *Blocks, Timing(C, On.Rates, Blocks->UploadBytes));
  return Builder.take();
}

std::optional<DevicePlan> TiledFamily::plan(const Call &C,
                                            const PlanTarget &On) const {
  const Route &Via = On.Where.Via;
  const Profile Rates = Via.along(C, On.Rates);
  return planTiles(*this, Via.onDevice(C), {Rates, On.MemoryBytes, On.Where});
}

Call TiledFamily::restrictedTo(const Call &C, Rect Part) const {
  const PerMatrix<Rect> Blocks = blocksFor(C, Part);
  Call Sub = C;
  Sub.M = Blocks[OpC].Rows.size();
  Sub.N = Blocks[OpC].Columns.size();
  for (Operand X : AllMatrices)
    if (C[X].Data && !C[X].empty())
      Sub[X].Data = C[X].at(Blocks[X].Rows.Begin, Blocks[X].Columns.Begin);
  describe(Sub);
  return Sub;
}

Call TiledFamily::takeRemainder(const Call &C,
                                std::span<const Commit> &Left) const {
  Rect Part = Left.front().Area;
  for (Left = Left.subspan(1); !Left.empty(); Left = Left.subspan(1)) {
    Rect Next = Left.front().Area, Both = hull(Part, Next);
    if (cuts(C).CutsM && Both.area() != Part.area() + Next.area())
      break;
    Part = Both;
  }
  return restrictedTo(C, Part);
}

/// This is the bound for a product. Without B, it is one of A with itself.
double TiledFamily::errorScale(const Call &C, const PerMatrix<double> &Norms,
                               double) const {
  return 2 * std::abs(C.Alpha) * Norms[OpA] *
             Norms[C[OpB].empty() ? OpA : OpB] +
         std::abs(C.Beta) * Norms[OpC];
}
