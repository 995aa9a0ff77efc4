//===- Routing.cpp - Choosing the route of each operand -------------------===//
//
// A pinned operand is transferred directly, with two exceptions. One that is to
// be resident goes through the slots, where its fingerprints are taken. And a
// download lands on the caller's output only if a fault in the middle of it
// would lose nothing: the old values are not needed, or have a backup, or the
// fault ends the program.
//
// Pinning costs more than packing does once. So an operand is pinned for one
// call only if its bytes cross the link more than once.
//
//===----------------------------------------------------------------------===//

#include "Policy/Routing.h"

using namespace accel;

/// The rates are rough, and registering holds up other processes.
constexpr double LeastGainFromPinning = 1.15;

/// Below this, the driver's fixed cost outweighs what pinning could save.
constexpr double LeastBytesForOneCall = 4 << 20;

MatrixSet Router::whose(Pinning State) const {
  MatrixSet Found;
  for (Operand X : AllMatrices)
    Found[X] = Past[X].Pages == State;
  return Found;
}

Placement Router::over(Placement Where, MatrixSet Pinned) const {
  Pinned &= ~Where.Keeps;
  Where.Registers.reset();
  Route &Via = Where.Via = {};
  for (Operand X : AllMatrices)
    Via.Uploads[X] = Pinned[X] && C[X].IsRead;

  if (const SolverFamily *Solver = familyOf(C.Kind).solver()) {
    // The residual check needs the input and the result side by side.
    Via.FactorsInPlace =
        Solver->factorsInPlace() && !C.IsRowMajor && !Opts.Verify;
    Via.Downloads[OpA] = Via.FactorsInPlace && Pinned[OpA];
    Via.SurvivesFault = !(Via.Downloads[OpA] && Opts.RequireDevice);
    return Where;
  }

  // After a fault in a batch, the program calls the members that are left.
  const bool IsFaultFatal = Opts.RequireDevice && C.Count == 1;
  Via.Downloads[OpC] = Pinned[OpC] && (!C[OpC].IsRead || IsFaultFatal);
  Via.SurvivesFault = !(Via.Downloads[OpC] && C[OpC].IsRead);
  if (!C[OpC].IsRead || Via.Downloads[OpC] || Where.Keeps[OpC] ||
      !familyOf(C.Kind).tiled()->accumulates())
    return Where;
  Placement Adding = Where;
  Adding.Via.AddsProduct = true;
  Adding.Via.Uploads.reset(OpC);
  return seconds(Adding) < seconds(Where) ? Adding : Where;
}

Placement Router::registering(Placement Where, MatrixSet More) const {
  Where = over(Where, whose(Pinning::Pinned) | More);
  Where.Registers = More & Where.Via.direct();
  return Where;
}

/// Those of the pageable operands that are large, and cross more than once.
MatrixSet Router::crossingOften(const Placement &Where) const {
  MatrixSet Found = whose(Pinning::Pageable) & ~Where.Keeps;
  for (Operand X : AllMatrices)
    Found[X] = Found[X] && C[X].bytes() >= LeastBytesForOneCall;
  if (Found.none())
    return Found;
  const Route Direct = over(Where, Found).Via;
  const PerMatrix<double> Uploads = countUploads(C, Devices, Where);
  for (Operand X : AllMatrices)
    Found[X] = Direct.Uploads[X] * Uploads[X] + Direct.Downloads[X] > 1.25;
  return Found;
}

Placement Router::forOneCall(Placement Where) const {
  Placement Best = registering(Where, {});
  const MatrixSet Candidates = crossingOften(Where);
  if (Candidates.none())
    return Best;
  double Least = seconds(Best) / LeastGainFromPinning;
  for (unsigned Bits = 1; Bits < 1U << MatrixCount; ++Bits) {
    if ((MatrixSet(Bits) & ~Candidates).any())
      continue;
    const Placement Next = registering(Where, Bits);
    if (const double Seconds = seconds(Next); Seconds < Least) {
      Least = Seconds;
      Best = Next;
    }
  }
  return Best;
}

Placement Router::withHeap(Placement Where) const {
  return registering(Where, whose(Pinning::InHeap));
}
