//===- DeviceContext.cpp - One thread's queues and memory on a device -----===//

#include "Execution/DeviceContext.h"

#include <bit>
#include <utility>

using namespace accel;

bool MemoryPool::take(int64_t Bytes) {
  for (int64_t Old = Used; Bytes <= Cap - Old;)
    if (Used.compare_exchange_weak(Old, Old + Bytes))
      return true;
  return false;
}

DeviceContext::DeviceContext(std::unique_ptr<Device> Started, MemoryPool &Pool,
                             const Profile &Rates)
    : Dev(std::move(Started)), Pool(Pool), Rates(Rates),
      Cache(
          *Dev, [this](int64_t Bytes) { return takeForCache(Bytes); },
          [this](Buffer Old, int64_t Bytes) {
            Dev->release(Old);
            this->Pool.Used -= Bytes;
          }) {}

void DeviceContext::startSolver() try {
  IsStartingSolver = true;
  Dev->startSolver();
  IsStartingSolver = false;
} catch (...) {
  IsStartingSolver = false;
  throw;
}

/// A fifth of what is free is left to the program and to the vendor's BLAS.
int64_t DeviceContext::roomForArena() {
  return std::min(
      Pool.Cap - Pool.Used + ArenaBytes,
      std::max(ArenaBytes, int64_t(Dev->availableMemory() / 5 * 4)));
}

/// Cached copies only save time, so half of the memory is left to the program.
int64_t DeviceContext::roomForCache() {
  int64_t Ours = int64_t(Dev->availableMemory()) + Cache.bytes();
  return std::min(Pool.Cap, Pool.IsUsers ? Ours / 5 * 4 : Ours / 2);
}

std::optional<Buffer> DeviceContext::takeForCache(int64_t Bytes) {
  int64_t Room = roomForCache();
  if (Cache.heldBytes() + Bytes > Room)
    return std::nullopt;
  for (;;) {
    if (Cache.bytes() + Bytes <= Room && Pool.take(Bytes)) {
      if (std::optional<Buffer> New = Dev->allocate(Bytes))
        return New;
      Pool.Used -= Bytes;
    }
    if (ArenaBytes && Cache.bytes() + Bytes <= Room)
      dropArena();
    else if (!Cache.evictOne())
      return std::nullopt;
  }
}

void DeviceContext::dropArena() {
  Dev->resizeArena(0);
  Pool.Used -= std::exchange(ArenaBytes, 0);
}

bool DeviceContext::reserveArena(int64_t Bytes) {
  while (Bytes > ArenaBytes) {
    if (int64_t Room = roomForArena(); Room >= Bytes) {
      // Sizes often creep upwards, and each new arena stalls the device.
      int64_t Wanted = std::clamp(ArenaBytes / 2 * 3, Bytes, Room);
      dropArena();
      if (Pool.take(Wanted)) {
        ArenaBytes = Wanted;
        if (Dev->resizeArena(Wanted))
          break;
        dropArena();
      }
    }
    if (!Cache.evictOne())
      return false;
  }
  return true;
}

bool DeviceContext::reservePinned(int64_t Bytes) {
  if (Bytes <= SlotBytes)
    return true;
  size_t Wanted = std::bit_ceil(std::max<size_t>(Bytes, 64 << 10));
  Pinned = Dev->resizePinned(Wanted * Pipeline::Slots);
  SlotBytes = Pinned ? int64_t(Wanted) : 0;
  return Pinned != nullptr;
}

void DeviceContext::strip() {
  Cache.letGo();
  while (Cache.evictOne()) {
  }
  dropArena();
}

std::optional<DevicePlan> DeviceContext::plan(const Call &C, int64_t Budget,
                                              const Layout &Where) {
  return familyOf(C.Kind).plan(
      C, {Rates, Budget, Where,
          [this](const Kernel &K) { return Dev->workspaceFor(K); }});
}

bool DeviceContext::prepareToKeep(Subproblem &P, const Call &Planned,
                                  Migrator &Pages) {
  // A solver's factors are cached even where pages can be migrated.
  const bool MayMigrate = familyOf(P.C.Kind).tiled();
  Layout Where = P.Where;
  PerMatrix<MatrixRef> Stored;
  for (Operand Op : AllMatrices) {
    const MatrixRef &X = Stored[Op] = P.C[Op].stored();
    if (MayMigrate && P.Keeps[Op] && !X.IsWritten && Pages.bring(X))
      Where.Homes[Op] = {Home::InPlace,
                         {0, X.Ld, 0, std::bit_cast<Buffer>(X.Data)}};
  }
  const PerMatrix<CachedCopy *> Held = Cache.place(
      Stored, MayMigrate && Pages.isUsable() ? MatrixSet() : P.Keeps);
  for (Operand Op : AllMatrices)
    if (Held[Op])
      Where.Homes[Op] = {Home::Cached, Held[Op]->viewOf(Stored[Op])};
  if (!Where.hasHomes())
    return false;

  std::optional<DevicePlan> Plan =
      plan(Planned, Pool.Cap - Cache.heldBytes(), Where);
  if (!Plan || !reserveArena(Plan->ArenaBytes))
    return false;
  P.Plan = std::move(*Plan);
  P.Where = Where;
  P.Cached = Held;
  return true;
}

DeviceContext::Outcome
DeviceContext::preparePlain(Subproblem &P, const Call &Planned, bool IsAlone) {
  Cache.letGo();
  // Other processes may take memory first, so failure means trying for less.
  for (int64_t Budget = Pool.Cap;;) {
    std::optional<DevicePlan> Plan = plan(Planned, Budget, P.Where);
    if (!Plan)
      return NoRoom;
    if (reserveArena(Plan->ArenaBytes)) {
      P.Plan = std::move(*Plan);
      return Ready;
    }
    if (!IsAlone && Pool.Used > ArenaBytes)
      return Crowded;
    int64_t Room = roomForArena();
    Budget = Room < Plan->ArenaBytes ? Room : Plan->ArenaBytes / 2;
  }
}

/// The program may have come to need more of the device since the last call.
void DeviceContext::makeWay() {
  Cache.letGo();
  if (Cache.bytes() && ++Calls % 8 == 0)
    for (int64_t Room = roomForCache(); Cache.bytes() > Room;)
      Cache.evictOne();
}

DeviceContext::Outcome DeviceContext::prepare(Subproblem &P,
                                              const StagedResult *Staged,
                                              Migrator &Pages, bool IsAlone) {
  if (Staged && Staged->Solver.needsSolverLibrary())
    startSolver();
  makeWay();
  P.Where.Homes = {};
  P.Cached = {};
  const Call &Planned = Staged ? Staged->Result : P.C;
  Outcome Result = P.Keeps.any() && prepareToKeep(P, Planned, Pages)
                       ? Ready
                       : preparePlain(P, Planned, IsAlone);
  P.Plan.follow(P.Where.Via, P.C);
  if (Staged && Result == Ready && !P.Cached[OpA])
    P.Keeps.reset();
  return Result != Ready || reservePinned(P.Plan.SlotBytes) ? Result : NoRoom;
}
