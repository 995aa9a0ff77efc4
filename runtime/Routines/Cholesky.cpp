//===- Cholesky.cpp - potrf, potrs and posv -------------------------------===//

#include "Routines/LinearSystem.h"

using namespace accel;

namespace {

struct CholeskyFamily final : LinearSystemFamily {
  using LinearSystemFamily::LinearSystemFamily;

  bool describe(Call &C) const override {
    C.M = C.N;
    bool IsHermitian = Factors && isComplex(C.Element);
    declareSystem(
        C, C.triangle(C.N, IsHermitian ? Shape::RealOnly : Shape::Stored));
    return true;
  }

  void schedule(KernelList &List, const Call &) const override {
    scheduleWith(List, Family::Potrf, Family::Potrs);
  }

  SolverCost cost(const Call &C) const override {
    return costWith(C,
                    {.Flops = std::pow(C.N, 3) / 3, .LaunchesPerColumn = 0.1});
  }

  FallbackReason accept(const Call &Given, const Call &Result,
                        double) const override {
    if (Factors && isNearlyIndefinite(Given[OpA], Result[OpA]))
      return Reason::Singular;
    return std::nullopt;
  }

  /// The square of every element of the factor is taken off its diagonal, which
  /// is therefore finite only if they all are.
  bool acceptsDigest(const Call &Given, const Call &,
                     const MatrixRef &Digest) const override {
    // With this stride, element (J, J) is the digest's (0, J).
    MatrixRef Diagonal = Digest.as(Given[OpA].Form);
    Diagonal.Ld -= 1;
    return !isNearlyIndefinite(Given[OpA], Diagonal);
  }

  bool hasSmallResidual(const Call &Given, const Call &Result) const override {
    return (!Factors || isCholeskyFactor(Given, Given[OpA], Result[OpA])) &&
           isSolved(Given, Result, [&](const Probe &X) {
             return timesCholesky(Result[OpA], X);
           });
  }
};

} // namespace

constexpr CholeskyFamily Factorisation(CholeskyFamily::Factor),
    Solve(CholeskyFamily::Solve), Driver(CholeskyFamily::Both);
const SolverFamily &families::Potrf = Factorisation, &families::Potrs = Solve,
                   &families::Posv = Driver;
