//===- SolverCost.cpp - How long a solver's call takes --------------------===//
//
// A solver is GEMMs, plus work that is bound by memory, plus a chain of small
// steps, one for each column. The device overlaps none of that with the
// transfers: it needs the whole matrix to start, and has no result until the
// end.
//
// The constants, and those of the families, are estimates that no real device
// has confirmed. They lean towards the host, and timing corrects them.
//
//===----------------------------------------------------------------------===//

#include "Policy/CostModel.h"

#include <cmath>

using namespace accel;

/// The share of GEMM's rate that the blocked parts reach.
constexpr double HostEfficiency = 0.8, DeviceEfficiency = 0.6;

/// How many times slower than a plain copy a transposition is.
constexpr double HostTransposition = 8, OwnTransposition = 4;

static const SolverFamily &solverOf(const Call &C) {
  return *familyOf(C.Kind).solver();
}

bool accel::solverFits(const Call &C, const DeviceModel &Dev) {
  const auto Size = double(sizeOf(C.Element));
  double Bytes = 0;
  for (Operand X : AllMatrices) {
    if (double(C[X].Form.Rows) * Size >= double(Dev.Limits.MaxPitchBytes))
      return false;
    if (solverOf(C).placeOf(X) == X)
      Bytes += double(C[X].Form.Rows) * double(C[X].Form.Columns) * Size *
               (X == OpA ? solverOf(C).cost(C).Copies : 1);
  }
  return std::max({C.M, C.N, C.K}) <= INT32_MAX &&
         solverOf(C).isWithin(C, Dev.Limits) && Bytes < double(Dev.Memory);
}

/// The blocked part at \p FlopRate, and the part that is bound by memory.
static double computeSeconds(const Call &C, const SolverCost &Cost,
                             double FlopRate, double MemoryRate) {
  return Cost.Flops * (isComplex(C.Element) ? 4 : 1) / FlopRate +
         (C.bytesRead() + (Cost.Passes - 1) * C[OpA].bytes()) / MemoryRate;
}

static double bytesTransposed(const Call &C) {
  return C.IsRowMajor ? C.bytesRead() + C.bytesWritten() : 0;
}

double accel::solverSecondsOnHost(const Call &C, const HostProfile &Host) {
  // LAPACKE transposes on one core.
  double OneCore = Host.MemoryRate / std::min(Host.Cores, 32);
  return computeSeconds(C, solverOf(C).cost(C),
                        HostEfficiency * Host.flops(C.Element),
                        Host.MemoryRate) +
         bytesTransposed(C) * HostTransposition / OneCore;
}

double accel::solverSecondsOnDevice(const Call &C, const DeviceModel &Dev,
                                    bool Keeps, double Resident,
                                    const Route &Via) {
  if (!solverFits(C, Dev))
    return INFINITY;
  const Profile &Rates = Dev.Rates;
  SolverCost Cost = solverOf(C).cost(C);
  Cost.Flops += Cost.ExtraDeviceFlops;
  double Launches = Cost.LaunchesPerColumn * double(std::min(C.M, C.N)) + 20;
  double Compute =
      computeSeconds(C, Cost, DeviceEfficiency * Rates.flops(C.Element),
                     Rates.MemoryRate) +
      Launches * Rates.LaunchLatency;
  double A = C[OpA].bytes(), Up = C.bytesRead() - A * Resident,
         Down = C.bytesWritten();
  double Hashed = Keeps ? A * (C[OpA].IsWritten ? 1 + Resident : 1) : 0;
  double Packing = -Resident * Via.packSeconds(C, OpA, Rates), Unpacking = 0;
  for (Operand X : AllMatrices) {
    Packing += Via.packSeconds(C, X, Rates);
    Unpacking += Via.unpackSeconds(C, X, Rates);
  }
  const double Transfers = std::max(Up / Rates.LinkRate, Packing) +
                           std::max(Down / Rates.LinkRate, Unpacking);
  // What is unpacked is scanned too.
  const double Checks = (Hashed + Unpacking * Rates.PackRate) / Rates.HashRate;
  // The pass over the inputs fills any time in which the host would wait.
  const double Scan = C.bytesRead() / Rates.HashRate;
  if (Via.FactorsInPlace) {
    const double Pass =
        Via.SurvivesFault ? std::max(Scan, A / Rates.PackRate) : Scan;
    return std::max(Transfers + Compute, Packing + Pass + Unpacking) + Checks;
  }
  const double Commit =
      C.IsRowMajor ? bytesTransposed(C) * OwnTransposition : Down;
  return Transfers + std::max(Compute, Scan) + Checks + Commit / Rates.PackRate;
}
