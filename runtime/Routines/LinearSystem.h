//===- LinearSystem.h - What Cholesky and LU have in common ---------------===//

#ifndef ACCEL_ROUTINES_LINEARSYSTEM_H
#define ACCEL_ROUTINES_LINEARSYSTEM_H

#include "Routines/Families.h"
#include "Routines/Residual.h"

namespace accel {

/// A factorisation of A, a solve with its factors for the right-hand sides B,
/// or a driver that does one after the other.
struct LinearSystemFamily : SolverFamily {
  enum Steps : uint8_t { Factor, Solve, Both };

  constexpr explicit LinearSystemFamily(Steps Done)
      : Factors(Done != Solve), Solves(Done != Factor) {}

  /// A driver's work goes with the cube of the order, however few columns B
  /// has.
  std::array<int64_t, 3> extents(const Operation &Op) const override {
    return {Op.M, Op.N, Factors && Solves ? std::max(Op.N, Op.K) : Op.K};
  }

  bool factorsInPlace() const override { return Factors; }

protected:
  /// Declares A with \p Form, B and info.
  void declareSystem(Call &C, Shape Form) const {
    C.declare(OpA, Form, Factors ? Access::Update : Access::Read);
    if (Solves)
      C.declare(OpB, {C.N, C.K}, Access::Update);
    else
      C.K = std::min(C.M, C.N);
    C.declare(OpInfo, {1, 1}, Access::Write);
  }

  void scheduleWith(KernelList &List, Family ToFactor, Family ToSolve) const {
    if (Factors)
      List.solve(ToFactor);
    if (Solves)
      List.solve(ToSolve);
  }

  /// \p OfFactoring is the cost of the factorisation alone.
  SolverCost costWith(const Call &C, SolverCost OfFactoring) const {
    SolverCost Sum = Factors ? OfFactoring : SolverCost{0, 0.05};
    Sum.Flops += Solves ? 2 * double(C.K) * double(C.N) * double(C.N) : 0;
    return Sum;
  }

  /// Whether \p Multiply, which applies the factored matrix, takes the
  /// solutions to the right-hand sides.
  bool isSolved(const Call &Given, const Call &Result, auto Multiply) const {
    Probe Y = Probe::ofLength(Given.K);
    return !Solves ||
           agree(Given, times(Given[OpB], Y), Multiply(times(Result[OpB], Y)));
  }

  bool Factors, Solves;
};

} // namespace accel

#endif // ACCEL_ROUTINES_LINEARSYSTEM_H
