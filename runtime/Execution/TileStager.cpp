//===- TileStager.cpp - Moving the tiles of a BLAS call -------------------===//

#include "Execution/Stagers.h"

#include "Residency/Proofs.h"

using namespace accel;

TileStager::TileStager(Subproblem &P, const void *Context, Workers &Threads)
    : C(P.C), AddsProduct(P.Where.Via.AddsProduct), Threads(Threads) {
  const Proofs &Known = Proofs::get();
  for (Operand Op : AllMatrices) {
    if (P.Where.Homes[Op].Kind == Home::InPlace)
      P.Saved[Op].InPlace = int64_t(C[Op].bytes());
    if (!P.Cached[Op])
      continue;
    P.Cached[Op]->Edges.reset();
    const Range Span = C[Op].span();
    const CacheStager::Evidence Evidence{Known.serial(),
                                         Known.since(Op, Span, Context),
                                         Known.feedsItself(Span)};
    CacheStager &Own = Cached[Op].emplace(C[Op], *P.Cached[Op], Threads,
                                          Evidence, P.Saved[Op]);
    // An output that is read is invalidated piece by piece, once it is checked.
    if (!C[Op].IsRead)
      for (const Commit &Tile : P.Plan.Commits)
        Own.invalidate(Tile.Area);
  }
}

std::span<const Transfer> TileStager::pack(const Transfer &T, std::byte *Slot) {
  if (auto &Own = Cached[T.Op])
    return Own->pack(T, Slot);
  packBlock(C[T.Op], T, Slot, Threads);
  return {&T, 1};
}

void TileStager::unpack(const Transfer &T, const std::byte *Slot) {
  if (AddsProduct)
    return addBlock(C[T.Op], C.Beta, T, Slot, Threads);
  // Nothing may throw once the caller's memory has been written.
  if (auto &Own = Cached[T.Op])
    Own->recordResult(T, Slot);
  unpackBlock(C[T.Op], T, Slot, Threads);
}
