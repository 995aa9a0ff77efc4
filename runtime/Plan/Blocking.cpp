//===- Blocking.cpp - Fitting a call into device memory -------------------===//
//
// Usually all operands fit, and there is nothing to choose. Otherwise a ladder
// of block sizes is searched in each dimension. Plans loop over N outermost
// and K innermost, which fixes how often each operand is uploaded. The search
// thereby finds the cases in which one operand stays and the others stream
// past it once.
//
//===----------------------------------------------------------------------===//

#include "Plan/Blocking.h"

#include "Plan/Family.h"

#include <cmath>

using namespace accel;

/// Keeps sizes, and a column's bytes, within an int.
constexpr int64_t MaxEdge = 1 << 26;

int64_t accel::deviceLd(Type Element, int64_t Rows) {
  // Fast kernels want strides in multiples of 16 bytes, and whole cache lines
  // help.
  return alignTo(Rows, (Rows < 1024 ? 16 : 128) / sizeOf(Element));
}

int64_t Blocking::elements() const {
  int64_t Sum = 0;
  for (Allotment A : Allotments)
    Sum += A.Elements * A.Buffers;
  return Sum;
}

int64_t accel::capacityFor(Type Element, Shape Block) {
  return alignTo(deviceLd(Element, Block.Rows) * Block.Columns,
                 256 / sizeOf(Element));
}

void Blocking::allot(const Call &C, Operand Op, int64_t Elements, double Parts,
                     double Uploads) {
  if (C[Op].empty())
    return;
  Allotment &Own = Allotments[Op] = {Elements, Parts == 1 ? 1 : 2};
  if (C[Op].IsRead)
    Own.Uploads = Parts == 1 ? 1 : Uploads;
  UploadBytes += C[Op].bytes() * Own.Uploads;
}

/// The block size after \p Size on the ladder for \p Extent, or 0 at its end.
/// Each cuts the extent into nearly equal parts.
static int64_t nextSmaller(int64_t Size, int64_t Extent) {
  if (Size == 1)
    return 0;
  int64_t Even = divideCeil(Extent, divideCeil(Extent, Size * 4 / 5));
  return Even < 256 ? Even : alignTo(Even, 32);
}

std::optional<Blocking> accel::chooseBlocking(const TiledFamily &Kind,
                                              const Call &C,
                                              const Profile &Rates,
                                              int64_t MemoryBytes) {
  const TiledFamily::Cuts Cuts = Kind.cuts(C);
  const auto [AllM, AllN, AllK] = Cuts.Extents;
  const bool CutsM = Cuts.CutsM;
  // If M is not cut, a commit holds at least one whole column or row.
  if (!CutsM && AllM * sizeOf(C.Element) > MaxTransferBytes)
    return std::nullopt;

  // On blocks that it does not fill, a device runs about as long as on full
  // ones.
  double BlockCost = 4 * (Rates.CopyLatency + Rates.LaunchLatency);
  auto Cost = [&](const Blocking &B) {
    return B.UploadBytes / std::min(Rates.LinkRate, Rates.PackRate) +
           B.Blocks * BlockCost;
  };
  std::optional<Blocking> Best;
  for (int64_t M = std::min(AllM, MaxEdge); M;
       M = CutsM ? nextSmaller(M, AllM) : 0)
    for (int64_t N = std::min(AllN, MaxEdge); N; N = nextSmaller(N, AllN))
      for (int64_t K = std::min(AllK, MaxEdge); K; K = nextSmaller(K, AllK)) {
        const std::array Parts{double(divideCeil(AllM, M)),
                               double(divideCeil(AllN, N)),
                               double(divideCeil(AllK, K))};
        Blocking B{M, N, K, {}, 0, Parts[0] * Parts[1] * Parts[2]};
        Kind.allot(C, B, Parts);
        // Smaller blocks in K only cost more.
        if (B.Blocks > MaxPlanSteps / 8.0 || (Best && Cost(B) >= Cost(*Best)))
          break;
        if (B.elements() > MemoryBytes / sizeOf(C.Element))
          continue;
        if (B.Blocks == 1)
          return B;
        Best = B;
        break;
      }
  return Best;
}
