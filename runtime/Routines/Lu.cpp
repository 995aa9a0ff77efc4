//===- Lu.cpp - getrf, getrs, gesv and getri ------------------------------===//

#include "Routines/LinearSystem.h"

using namespace accel;

static bool arePivotsRows(const Call &C) {
  for (int64_t I = 0; I < C[OpPivots].Form.Rows; ++I)
    if (!Range{1, C.M + 1}.contains(C[OpPivots].integer(I)))
      return false;
  return true;
}

/// Whether the host might have found a pivot to be zero, however the rows and
/// columns are scaled.
static bool isNearlySingular(const MatrixRef &Lu, double Largest) {
  for (int64_t J = 0; J < std::min(Lu.Form.Rows, Lu.Form.Columns); ++J) {
    const double Noise = pivotNoise(Lu.Element, J),
                 Pivot = std::abs(Lu.value(J, J));
    for (int64_t I = 0; I <= J && Pivot <= 4 * Noise * Largest; ++I)
      if (Pivot <= Noise * std::abs(Lu.value(I, J)) *
                       (I < J ? std::abs(Lu.value(J, I)) : 1))
        return true;
  }
  return false;
}

/// op(P L U) times \p X.
static Probe timesFactors(const Call &C, Probe X, Trans Op) {
  const MatrixRef &Pivots = C[OpPivots];
  const int64_t Rank = Pivots.Form.Rows;
  MatrixRef L = C[OpA].as({C.M, Rank, Shape::Lower, Shape::Implied});
  MatrixRef U = C[OpA].as({Rank, C.N, Shape::Upper});
  if (Op != Trans::None) {
    for (int64_t I = 0; I < Rank; ++I)
      std::swap(X.Items[I], X.Items[Pivots.integer(I) - 1]);
    return times(U, times(L, X, Op), Op);
  }
  X = times(L, times(U, X));
  for (int64_t I = Rank - 1; I >= 0; --I)
    std::swap(X.Items[I], X.Items[Pivots.integer(I) - 1]);
  return X;
}

namespace {

struct LuFamily final : LinearSystemFamily {
  using LinearSystemFamily::LinearSystemFamily;

  bool describe(Call &C) const override {
    C.M = Solves ? C.N : C.M;
    declareSystem(C, {C.M, C.N});
    C.declare(OpPivots, {std::min(C.M, C.N), 1},
              Factors ? Access::Write : Access::Read);
    return true;
  }

  void schedule(KernelList &List, const Call &) const override {
    scheduleWith(List, Family::Getrf, Family::Getrs);
  }

  SolverCost cost(const Call &C) const override {
    auto Short = double(std::min(C.M, C.N)), Long = double(std::max(C.M, C.N));
    return costWith(C, {.Flops = (Long - Short / 3) * Short * Short,
                        .LaunchesPerColumn = 0.5,
                        .Copies = 2});
  }

  const char *choice() const override { return Factors ? "pivots" : nullptr; }

  FallbackReason admit(const Call &C) const override {
    if (!Factors && !arePivotsRows(C))
      return Reason::Invalid;
    return std::nullopt;
  }

  FallbackReason accept(const Call &, const Call &Result,
                        double Largest) const override {
    if (Factors &&
        (!arePivotsRows(Result) || isNearlySingular(Result[OpA], Largest)))
      return Reason::Singular;
    return std::nullopt;
  }

  /// A column's norm bounds its elements of U, and pivoting keeps those of L
  /// below two. So isNearlySingular would find no fault with these pivots.
  bool acceptsDigest(const Call &, const Call &Result,
                     const MatrixRef &Digest) const override {
    // The square of a smaller element may have underflowed.
    const double LeastNorm = 1 / safeToSquare(Result.Element);
    for (int64_t J = 0; J < std::min(Result.M, Result.N); ++J) {
      const double Norm = std::sqrt(std::abs(Digest.value(1, J))) + LeastNorm;
      if (std::abs(Digest.value(0, J)) <=
          2 * pivotNoise(Result.Element, J) * Norm)
        return false;
    }
    return arePivotsRows(Result);
  }

  bool hasSmallResidual(const Call &Given, const Call &Result) const override {
    Probe X = Probe::ofLength(Given.N);
    return (!Factors || agree(Given, times(Given[OpA], X),
                              timesFactors(Result, X, Trans::None))) &&
           isSolved(Given, Result, [&](const Probe &Y) {
             return timesFactors(Result, Y, Given.TransA);
           });
  }
};

/// As in LAPACK, inv(U) is found first and then divided by L from the right, so
/// that it is inv(A) A whose residual is small.
struct LuInverseFamily final : SolverFamily {
  bool describe(Call &C) const override {
    C.M = C.K = C.N;
    C.declare(OpA, {C.N, C.N}, Access::Update);
    C.declare(OpPivots, {C.N, 1}, Access::Read);
    C.declare(OpInfo, {1, 1}, Access::Write);
    return true;
  }
  std::array<int64_t, 3> leastWorkspace(const Call &C) const override {
    return {C.N};
  }

  void schedule(KernelList &List, const Call &C) const override {
    const DeviceMatrix A = List[OpA], X = List.scratch(C.N, C.N);
    List.identity(X);
    List.applyWithin(Family::Trsm, Side::Right, {A, Uplo::Upper}, Trans::None,
                     X);
    List.apply(Family::Trsm, Side::Right, {A, Uplo::Lower, Diag::Unit},
               Trans::None, X);
    List.copy(X, A);
  }
  bool needsSolverLibrary() const override { return false; }
  std::optional<Operand> placeOf(Operand Op) const override {
    return Op == OpPivots ? std::nullopt : std::optional(Op);
  }
  SolverCost cost(const Call &C) const override {
    return {.Flops = 4 * std::pow(C.N, 3) / 3,
            .LaunchesPerColumn = 0.1,
            .Copies = 2};
  }

  FallbackReason admit(const Call &C) const override {
    if (!arePivotsRows(C))
      return Reason::Invalid;
    return judgeDiagonal(C[OpA], Pivot::NotZero);
  }

  /// The exchanges of A's rows are undone on the columns of the inverse.
  void finishRows(const Call &Result, Range Rows) const override {
    const MatrixRef &X = Result[OpA];
    for (int64_t J = Result.N - 2; J >= 0; --J)
      if (int64_t Other = Result[OpPivots].integer(J) - 1; Other != J)
        std::swap_ranges(X.at(Rows.Begin, J), X.at(Rows.End, J),
                         X.at(Rows.Begin, Other));
  }

  bool hasSmallResidual(const Call &Given, const Call &Result) const override {
    const Probe X = Probe::ofLength(Given.N);
    // Each of the three norms overstates its matrix's effect on a vector.
    return agree(Given, times(Result[OpA], timesFactors(Given, X, Trans::None)),
                 X, 1 / double(Given.N));
  }
};

} // namespace

constexpr LuInverseFamily Inverse;
const SolverFamily &families::Getri = Inverse;

constexpr LuFamily Factorisation(LuFamily::Factor), Solve(LuFamily::Solve),
    Driver(LuFamily::Both);
const SolverFamily &families::Getrf = Factorisation, &families::Getrs = Solve,
                   &families::Gesv = Driver;
