//===- CostModel.cpp - How long a call takes, wherever it runs ------------===//
//
// An offloaded call is a pipeline of host work, upload, compute and download.
// It lasts as long as its slowest stage, plus one piece of each of the others.
// On a link that is not fully duplex, the two transfers together are a stage
// too. Pinning comes before all of them.
//
// A call is split along one dimension, so one operand is needed whole by every
// device. The devices have their own links, but the host packs for all of them.
//
//===----------------------------------------------------------------------===//

#include "Policy/CostModel.h"

#include "Plan/Blocking.h"
#include "Plan/Timing.h"
#include "Support/Workers.h"

#include <cmath>

using namespace accel;

/// Waking the packing threads, and the driver's work around a call.
constexpr double CallSeconds = 20e-6;

/// A round trip to the device, which shows that pinned pages are not stale.
constexpr double PageCheckSeconds = 20e-6;

/// Bytes a second that move_pages moves, on one thread.
constexpr double MigrationRate = 10e9;

HostProfile accel::assumedHost(int Cores) {
  return {120e9 * Cores, 60e9 * Cores, 12e9 * std::min(Cores, 32), Cores};
}

Profile accel::asSeenBy(Profile Rates, int Cores, int Sharers, double Threads) {
  Rates.scaleHost(Workers::countFor(Cores) / Threads);
  // Registering takes locks of the driver's that all processes share.
  for (double *Rate :
       {&Rates.SingleFlops, &Rates.DoubleFlops, &Rates.EmulatedFlops,
        &Rates.LinkRate, &Rates.MemoryRate, &Rates.RegisterRate})
    *Rate /= Sharers;
  return Rates;
}

double accel::hostSeconds(const Call &C, const HostProfile &Host) {
  if (familyOf(C.Kind).solver())
    return solverSecondsOnHost(C, Host);
  // No BLAS spreads a GEMM of a batch's usual size over its threads.
  bool IsSerial = C.Count > 1 && C.M * C.N * C.K <= 64 * 64 * 64;
  return (IsSerial ? Host.Cores : 1) *
         (C.flops() / Host.flops(C.Element) +
          (C.bytesRead() + C.bytesWritten()) / Host.MemoryRate);
}

static const TiledFamily &tilingOf(const Call &C) {
  return *familyOf(C.Kind).tiled();
}

static bool hasTriangularOutput(const Call &C) {
  return C[OpC].Form.Referenced != Shape::Full;
}

Rect accel::areaOf(const Call &C, Range Part) {
  return tilingOf(C).cuts(C).DividesRows ? Rect{Part, {0, C.N}}
                                         : Rect{{0, C.M}, Part};
}

/// A call that costs what \p Part of \p C does. For a trapezoid, that is a
/// GEMM.
static Call partOf(const Call &C, Range Part) {
  if (!hasTriangularOutput(C))
    return tilingOf(C).restrictedTo(C, areaOf(C, Part));
  int64_t Middle = (Part.Begin + Part.End) / 2;
  return callOf({.Element = C.Element,
                 .TransA = C.TransA,
                 .M = std::max<int64_t>(C[OpC].Form.rowsOf(Middle).size(), 1),
                 .N = Part.size(),
                 .K = C.K * C.FlopsPerPoint,
                 .Beta = C.Beta});
}

namespace {

/// The bytes that a call has to move or read on the host.
struct Workload {
  PerMatrix<double> Uploaded{};
  double Hashed = 0, Migrated = 0;
  /// The seconds before a kept input, which comes in whole columns, is all
  /// there.
  double Lead = 0;
  /// The copies that follow the diagonals of triangles.
  double Steps = 0;
};

} // namespace

/// A triangle moves as a staircase, with one copy for each step.
static double stepsOf(const MatrixRef &X) {
  constexpr double StepColumns = 128;
  return X.Form.Referenced == Shape::Full
             ? 0
             : double(X.Form.Columns) / StepColumns;
}

static Workload workloadOf(const Call &C, const DeviceModel &Dev, size_t Index,
                           MatrixSet Keeps, const Reuses &Past,
                           bool IsSettled) {
  Workload T;
  for (Operand X : AllMatrices) {
    double Bytes = C[X].IsRead ? C[X].bytes() : 0;
    bool IsThere = IsSettled || (Past[X].KeptOn >> Index & 1);
    // The ends of a resident triangle's columns fill no block, and come again.
    const bool HasEdges = Keeps[X] && !Dev.Migrates && !Past[X].IsProved;
    T.Steps += C[X].IsRead ? stepsOf(C[X]) * (HasEdges ? 3 : 1) : 0;
    if (!Keeps[X]) {
      T.Uploaded[X] = Bytes;
    } else if (Dev.Migrates) {
      T.Migrated += Bytes * (IsSettled ? 0 : IsThere ? 1 - Past[X].Seen : 1);
    } else {
      double Missed = Bytes * (IsThere ? 1 - Past[X].Unchanged : 1);
      double Hashed = Past[X].IsProved ? Missed : Bytes;
      T.Uploaded[X] = Missed;
      T.Hashed +=
          Hashed + (C[X].IsWritten && !Past[X].IsProved ? C[X].bytes() : 0);
      if (X == OpB)
        T.Lead = Hashed / Dev.Rates.HashRate +
                 Missed / std::min(Dev.Rates.LinkRate, Dev.Rates.PackRate);
    }
  }
  return T;
}

/// Of the part \p Given of a call, on the device \p Index.
static double secondsOn(const Call &Given, const DeviceModel &Dev, size_t Index,
                        const Placement &Where, const Reuses &Past,
                        bool IsSettled) {
  const Call C = Where.Via.onDevice(Given);
  const Profile Rates = Where.Via.along(Given, Dev.Rates);
  Workload T = workloadOf(C, Dev, Index, Where.Keeps, Past, IsSettled);
  double Blocks = 1;
  if (C.Count == 1) {
    std::optional<Blocking> Cut =
        chooseBlocking(tilingOf(C), C, Rates, Dev.Memory);
    if (!Cut || (Where.Keeps.any() && Cut->Blocks > 1))
      return INFINITY;
    for (Operand X : AllMatrices)
      T.Uploaded[X] *= Cut->Allotments[X].Uploads;
    Blocks = Cut->Blocks;
  }

  double Uploaded = 0, Host = T.Hashed / Rates.HashRate;
  for (Operand X : AllMatrices) {
    Uploaded += T.Uploaded[X];
    Host += Where.Via.unpackSeconds(C, X, Dev.Rates);
    if (T.Uploaded[X] > 0)
      Host +=
          Where.Via.packSeconds(C, X, Dev.Rates) * T.Uploaded[X] / C[X].bytes();
  }
  // The host serves all of the devices.
  Host *= double(Where.Count);
  double Upload = Uploaded / Rates.LinkRate + T.Steps * Rates.CopyLatency;
  double Compute = kernelSeconds(C, Rates);
  double Download =
      C.bytesWritten() / Rates.LinkRate + stepsOf(C[OpC]) * Rates.CopyLatency;
  double Longest = std::max({Host, Upload, Compute + T.Lead, Download,
                             (Upload + Download) / Rates.Duplex});

  Timing Stages(C, Rates, Uploaded);
  int64_t Edge = std::max({C.M, C.N, C.K});
  const int64_t Tile = tilingOf(C).grainsPerTile() * Stages.grain(Edge);
  double Pieces =
      C.Count > 1 ? Stages.pieces() : double(divideCeil(Edge, Tile));
  // A triangle's first tile has the longest columns, and nearly twice the mean.
  if (hasTriangularOutput(C))
    Pieces *= Pieces / (2 * Pieces - 1);
  double Others = std::max(Host + Upload + Compute + Download - Longest, 0.0);
  return CallSeconds + Longest + Others / Pieces +
         (Blocks + 1) * (Rates.LaunchLatency + 2 * Rates.CopyLatency) +
         T.Migrated / MigrationRate * double(Where.Count);
}

static double pinningSeconds(const Profile &Rates, const Placement &Where,
                             const Reuses &Past, bool IsSettled) {
  double Seconds = 0;
  for (Operand X : AllMatrices) {
    if (Where.Registers[X] && !(IsSettled && Past[X].Pages == Pinning::InHeap))
      Seconds += Past[X].BytesToRegister / Rates.RegisterRate;
    else if (Where.Via.direct()[X])
      Seconds += PageCheckSeconds;
  }
  return Seconds;
}

double accel::deviceSeconds(const Call &C, std::span<const DeviceModel> Devices,
                            const Placement &Where, const Reuses &Past,
                            bool IsSettled) {
  const double Pinning = pinningSeconds(
      Devices[Where.Partitions[0].Index].Rates, Where, Past, IsSettled);
  if (familyOf(C.Kind).solver()) {
    const size_t Index = Where.Partitions[0].Index;
    // A row-major matrix that is written is always uploaded.
    const bool IsKept = Past[OpA].KeptOn >> Index & 1;
    const bool IsThere =
        C[OpA].IsWritten ? IsKept && !C.IsRowMajor : IsKept || IsSettled;
    return CallSeconds + Pinning +
           solverSecondsOnDevice(C, Devices[Index], Where.Keeps.any(),
                                 IsThere ? Past[OpA].Unchanged : 0, Where.Via);
  }
  double Last = 0;
  for (const Partition &Own : Where.partitions()) {
    auto Seconds = [&](const Call &Part) {
      return secondsOn(Part, Devices[Own.Index], Own.Index, Where, Past,
                       IsSettled);
    };
    Last = std::max(Last, Where.Count == 1 ? Seconds(C)
                                           : Seconds(partOf(C, Own.Part)));
  }
  return Pinning + Last;
}

PerMatrix<double> accel::countUploads(const Call &C,
                                      std::span<const DeviceModel> Devices,
                                      const Placement &Where) {
  PerMatrix<double> Counts{};
  for (const Partition &Own : Where.partitions()) {
    const Call Part = Where.Count == 1 ? C : partOf(C, Own.Part);
    const DeviceModel &Dev = Devices[Own.Index];
    std::optional<Blocking> Cut;
    if (familyOf(C.Kind).tiled() && C.Count == 1)
      Cut = chooseBlocking(tilingOf(Part), Part, Dev.Rates, Dev.Memory);
    for (Operand X : AllMatrices)
      if (C[X].IsRead && !C[X].empty())
        Counts[X] += (Cut ? Cut->Allotments[X].Uploads : 1) * Part[X].bytes() /
                     C[X].bytes();
  }
  return Counts;
}

/// Where the first \p Fraction of the work ends. A triangle is committed from
/// its longest column on, and its partitions are listed in that order.
static int64_t cutAt(const Call &C, int64_t Length, double Fraction) {
  if (hasTriangularOutput(C))
    Fraction = 1 - std::sqrt(std::max(1 - Fraction, 0.0));
  return std::min(std::lround(double(Length) * Fraction / GrainMultiple) *
                      GrainMultiple,
                  Length);
}

bool accel::divide(const Call &C, std::span<const DeviceModel> Devices,
                   const Reuses &Past, Placement &Where) {
  const TiledFamily *Tiled = familyOf(C.Kind).tiled();
  int64_t Length = Tiled && Tiled->cuts(C).DividesRows ? C.M : C.N;
  std::span Partitions(Where.Partitions.data(), Where.Count);
  Partitions.front().Part = {0, Length};
  if (Where.Count == 1)
    return true;
  if (C.Count > 1 || !Tiled ||
      C.flops() < 2.0 * double(Where.Count) * std::pow(MinGrain, 3))
    return false;

  // A device takes Fixed + Fraction * Whole. Fixed is for the operand that it
  // needs all of, unless it has that already.
  Operand Common = Tiled->cuts(C).Common;
  auto Costs = [&](size_t Index) {
    const Profile &Rates = Devices[Index].Rates;
    bool IsThere = Where.Keeps[Common] && (Past[Common].KeptOn >> Index & 1);
    double Rest = C.bytesRead() - C[Common].bytes() + C.bytesWritten();
    // About half of an upload hides behind the first kernels.
    return std::pair(IsThere ? 0 : C[Common].bytes() / Rates.LinkRate / 2,
                     std::max(kernelSeconds(C, Rates), Rest / Rates.LinkRate));
  };
  double Speed = 0, Handicap = 0;
  for (const Partition &S : Partitions) {
    auto [Fixed, Whole] = Costs(S.Index);
    Speed += 1 / Whole;
    Handicap += Fixed / Whole;
  }

  double Done = 0;
  int64_t Begin = 0;
  for (Partition &S : Partitions) {
    auto [Fixed, Whole] = Costs(S.Index);
    Done += ((1 + Handicap) / Speed - Fixed) / Whole;
    int64_t End = &S == &Partitions.back() ? Length : cutAt(C, Length, Done);
    if (End - Begin < MinGrain / 2)
      return false;
    bool IsBackwards = hasTriangularOutput(C) && C.Triangle == Uplo::Upper;
    S.Part =
        IsBackwards ? Range{Length - End, Length - Begin} : Range{Begin, End};
    Begin = End;
  }
  return true;
}
