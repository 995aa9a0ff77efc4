//===- PlanBatch.cpp - The order of work in a batch of GEMMs --------------===//
//
// The members go through the device in groups. A group is one upload for each
// operand, one strided-batched kernel and one commit, so what is left after a
// fault is whole members. An input that all members share is uploaded once.
//
//===----------------------------------------------------------------------===//

#include "Dispatch/PlanBuilder.h"

using namespace accel;

/// One group each to be uploaded, computed and downloaded.
constexpr int64_t Buffers = 3;

std::optional<TilePlan> accel::planBatch(const Operation &Op,
                                         const Profile &Rates,
                                         int64_t MemoryBytes) {
  const int64_t Size = sizeOf(Op.Element);
  // Each buffer starts on a multiple of this many elements.
  const int64_t Alignment = 256 / Size;
  std::array<View, 3> Views;
  int64_t Room = MemoryBytes / Size - 3 * Buffers * Alignment, PerMember = 0;
  int64_t Group =
      divideCeil(Op.Count, int64_t(Timing(Op, Rates, Op.bytesRead()).pieces()));
  for (Operand X : AllOperands) {
    Shape S = Op.shape(X);
    int64_t Ld = deviceLd(Op.Element, S.Rows), Elements = Ld * S.Columns;
    Views[X] = {0, Ld, Op.IsShared[X] ? 0 : Elements};
    int64_t PerTransfer = MaxTransferBytes / Size / Elements;
    if (!Op.IsShared[X] || PerTransfer == 0)
      Group = std::min(Group, PerTransfer);
    Room -= Op.IsShared[X] ? Elements : 0;
    PerMember += Views[X].Stride;
  }
  Group = std::min(Group, Room / Buffers / PerMember);
  if (Group <= 0 || divideCeil(Op.Count, Group) > int64_t(MaxPlanSteps / 5))
    return std::nullopt;

  TilePlan Plan;
  auto BufferSize = [&](Operand X) {
    return alignTo(Views[X].Ld * Op.shape(X).Columns *
                       (Op.IsShared[X] ? 1 : Group),
                   Alignment);
  };
  for (Operand X : AllOperands) {
    Views[X].Offset = Plan.ArenaBytes / Size;
    Plan.ArenaBytes += BufferSize(X) * (Op.IsShared[X] ? 1 : Buffers) * Size;
    Plan.SlotBytes = std::max(Plan.SlotBytes, BufferSize(X) * Size);
  }

  for (Range Members : cut({0, Op.Count}, Group)) {
    size_t Index = Plan.Commits.size();
    Kernel Product{Op, Views};
    Product.Count = Members.size();
    std::array<Transfer, 3> Moves{};
    for (Operand X : AllOperands) {
      Shape S = Op.shape(X);
      Range Moved = Op.IsShared[X] ? Range{0, 1} : Members;
      if (!Op.IsShared[X])
        Product.Views[X].Offset += int64_t(Index % Buffers) * BufferSize(X);
      Moves[X] = {
          X,
          {{0, S.Rows}, {Moved.Begin * S.Columns, Moved.End * S.Columns}},
          Product.Views[X],
          Views[X].Ld};
    }

    // The buffers' last group is through once its commit has been made.
    size_t Awaited = Index < Buffers ? 0 : Index - Buffers + 1;
    for (Operand X : AllOperands)
      if (X == OpC ? Op.readsOutput() : !Op.IsShared[X] || Index == 0)
        Plan.Steps.push_back({Moves[X], 0, Awaited});
    Plan.Steps.push_back({Product, 0, Awaited});
    Plan.Commits.push_back({Moves[OpC], Index + 1});
  }
  return Plan;
}
