//===- Timing.cpp - How long the stages of an offloaded call take ---------===//

#include "Plan/Timing.h"

#include <cmath>

using namespace accel;

/// Emulation first splits its inputs into slices, which only a product with no
/// short side pays for.
static double flopRate(const Call &C, const Profile &Rates) {
  constexpr int64_t LeastEmulatedSide = 1024;
  const bool MayBeEmulated = C.Kind == Family::Gemm && isDouble(C.Element) &&
                             std::min({C.M, C.N, C.K}) >= LeastEmulatedSide;
  return std::max(Rates.flops(C.Element),
                  MayBeEmulated ? Rates.EmulatedFlops : 0);
}

double accel::kernelSeconds(const Call &C, const Profile &Rates) {
  return std::max(C.flops() / flopRate(C, Rates),
                  (C.bytesRead() + C.bytesWritten()) / Rates.MemoryRate);
}

Timing::Timing(const Call &C, const Profile &Rates, double UploadBytes) {
  double Rate = std::min(Rates.LinkRate, Rates.PackRate);
  Upload = UploadBytes / Rate;
  Download = C.bytesWritten() / Rate;
  UploadOfOutput = C[OpC].IsRead ? Download : 0;
  Compute = C.flops() / flopRate(C, Rates);
  double Packing = (UploadBytes + C.bytesWritten()) / Rates.PackRate;
  Longest = std::max({Upload, Compute, Download, Packing});

  // Each piece has a fixed cost, and the first and last overlap nothing. The
  // sum of the two is least at this count.
  double PieceCost = 2 * Rates.CopyLatency + Rates.LaunchLatency;
  Pieces = std::clamp(std::sqrt(Longest / PieceCost), 1.0, 32.0);
}

int64_t Timing::grain(int64_t Length) const {
  return alignTo(std::max(int64_t(double(Length) / Pieces), MinGrain),
                 GrainMultiple);
}

int64_t Timing::leadingDepth(int64_t K) const {
  // The leading phase cannot start until all of the old output is there.
  if (UploadOfOutput > Longest / 8)
    return 0;
  // The finishing phase has to be long enough to hide the download: behind its
  // compute, or behind its upload. Parts finish slowly at first, so an upload
  // hides only half its own length.
  double Finishing = std::min({Download / Compute, 2 * Download / Upload, 1.0});
  int64_t Depth = std::min(int64_t(double(K) * (1 - Finishing)), K - MinGrain);
  return Depth < MinGrain ? 0 : Depth / GrainMultiple * GrainMultiple;
}
