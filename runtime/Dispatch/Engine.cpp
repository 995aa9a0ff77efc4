//===- Engine.cpp - A started device and its pooled resources -------------===//

#include "Dispatch/Engine.h"

#include "Dispatch/Packer.h"

#include <bit>

using namespace accel;

namespace {

template <class Function> struct OnExit {
  Function Run;
  ~OnExit() { Run(); }
};
template <class Function> OnExit(Function) -> OnExit<Function>;

} // namespace

double accel::expectedPackRate(const cpu_set_t &Cpus) {
  return Profile().PackRate * Workers::countFor(Cpus);
}

Engine::Engine(std::unique_ptr<Device> Started, std::optional<MemoryCap> Limit)
    : Dev(std::move(Started)), Threads(processAffinity()),
      Rates(Dev->description().Rates) {
  Rates.PackRate = expectedPackRate(processAffinity());
  auto Total = double(Dev->description().TotalMemory);
  Cap = int64_t(std::min(Limit ? Limit->bytesOf(Total) : Total, Total));
}

std::optional<TilePlan> Engine::planAndReserve(const Call &C) {
  std::optional<TilePlan> Plan = planTiles(C, Rates, Cap);
  if (!Plan || Plan->ArenaBytes <= ArenaBytes)
    return Plan;

  // A fifth of what is free is left to the program and to the vendor's BLAS.
  // Other processes may take the rest first, so failure means trying for less.
  int64_t Budget = std::min(
      Cap, std::max(ArenaBytes, int64_t(Dev->availableMemory() / 5 * 4)));
  for (;; Budget = Plan->ArenaBytes / 2) {
    if (Plan->ArenaBytes > Budget)
      Plan = planTiles(C, Rates, Budget);
    if (!Plan || Plan->ArenaBytes <= ArenaBytes)
      return Plan;
    // Sizes often creep upwards, and each new arena stalls the device.
    int64_t Wanted = std::clamp(ArenaBytes / 2 * 3, Plan->ArenaBytes, Budget);
    ArenaBytes = Dev->resizeArena(Wanted) ? Wanted : 0;
    if (ArenaBytes)
      return Plan;
  }
}

bool Engine::reservePinned(int64_t Bytes) {
  if (Bytes <= SlotBytes)
    return true;
  size_t Wanted = std::bit_ceil(std::max<size_t>(Bytes, 64 << 10));
  Pinned = Dev->resizePinned(Wanted * Pipeline::Slots);
  SlotBytes = Pinned ? int64_t(Wanted) : 0;
  return Pinned != nullptr;
}

bool Engine::run(const Call &C, Progress &Done, Statistics &Stats) {
  Dev->enter();
  OnExit Leave{[&] { Dev->leave(); }};
  std::optional<TilePlan> Plan = planAndReserve(C);
  if (!Plan || !reservePinned(Plan->SlotBytes))
    return false;
  Done.Plan = std::move(*Plan);

  Packer Host(C, Threads);
  Pipeline Work(*Dev, Host, Done.Plan, C.Element, Pinned, SlotBytes);
  OnExit Account{[&] {
    Done.Committed = Work.committed();
    Stats.BytesToDevice += Work.bytesUploaded();
    Stats.BytesFromDevice += Work.bytesDownloaded();
  }};
  Work.run();
  return true;
}
