//===- Qr.cpp - geqrf, orgqr and ormqr, and their unitary forms -----------===//
//
// geqrf leaves Q as K reflectors, below the diagonal of A and in tau. The other
// two form that Q, or apply it to C.
//
//===----------------------------------------------------------------------===//

#include "Routines/Families.h"
#include "Routines/Residual.h"

using namespace accel;

namespace {

struct FactorisationFamily final : SolverFamily {
  bool describe(Call &C) const override {
    C.K = std::min(C.M, C.N);
    C.declare(OpA, {C.M, C.N}, Access::Update);
    C.declare(OpTau, {C.K, 1}, Access::Write);
    C.declare(OpInfo, {1, 1}, Access::Write);
    return true;
  }
  std::array<int64_t, 3> leastWorkspace(const Call &C) const override {
    return {C.N};
  }
  void schedule(KernelList &List, const Call &) const override {
    List.solve(Family::Geqrf);
  }
  SolverCost cost(const Call &C) const override {
    auto Short = double(C.K), Long = double(std::max(C.M, C.N));
    return {.Flops = 2 * (Long - Short / 3) * Short * Short,
            .LaunchesPerColumn = 2,
            .Copies = 2};
  }
  bool factorsInPlace() const override { return true; }
  /// Rounding decides the sign of a reflector whose first element is tiny, and
  /// all of one for a column that depends on those before it.
  const char *choice() const override { return "reflectors"; }
  double safeMagnitude(Type T) const override { return safeToSquare(T); }
  bool hasSmallResidual(const Call &Given, const Call &Result) const override {
    return isQrFactorisation(Given, Given[OpA], Result[OpA], Result[OpTau]);
  }
};

/// Of A, it reads only the reflectors.
struct ReflectorFamily : SolverFamily {
  Shape inputOf(const Call &C, Operand Op) const override {
    if (Op != OpA)
      return C[Op].Form;
    return {C[OpA].Form.Rows, C.K, Shape::Lower, Shape::Implied};
  }
};

struct FormingFamily final : ReflectorFamily {
  bool describe(Call &C) const override {
    C.declare(OpA, {C.M, C.N}, Access::Update);
    C.declare(OpTau, {C.K, 1}, Access::Read);
    C.declare(OpInfo, {1, 1}, Access::Write);
    return C.K <= C.N && C.N <= C.M;
  }
  std::array<int64_t, 3> leastWorkspace(const Call &C) const override {
    return {C.N};
  }
  void schedule(KernelList &List, const Call &C) const override {
    List.zero(List[OpA].block({0, C.M}, {C.K, C.N}));
    List.solve(Family::Orgqr);
  }
  SolverCost cost(const Call &C) const override {
    auto M = double(C.M), N = double(C.N), K = double(C.K);
    return {.Flops = (4 * M * N - 2 * (M + N) * K + 4 * K * K / 3) * K,
            .LaunchesPerColumn = 0.5,
            .Copies = 2};
  }
  bool hasSmallResidual(const Call &Given, const Call &Result) const override {
    const Probe X = Probe::ofLength(Given.N);
    return agree(Given, times(Result[OpA], X),
                 timesReflectors(Given[OpA], Given[OpTau], X));
  }
};

struct ApplyingFamily final : ReflectorFamily {
  static int64_t orderOfQ(const Call &C) {
    return C.From == Side::Left ? C.M : C.N;
  }

  bool describe(Call &C) const override {
    C.declare(OpA, {orderOfQ(C), C.K}, Access::Read);
    C.declare(OpTau, {C.K, 1}, Access::Read);
    C.declare(OpC, {C.M, C.N}, Access::Update);
    C.declare(OpInfo, {1, 1}, Access::Write);
    return C.K <= orderOfQ(C) && C.isPlainOrAdjoint();
  }
  std::array<int64_t, 3> leastWorkspace(const Call &C) const override {
    return {C.From == Side::Left ? C.N : C.M};
  }
  void schedule(KernelList &List, const Call &) const override {
    List.solve(Family::Ormqr);
  }
  SolverCost cost(const Call &C) const override {
    auto Order = double(orderOfQ(C)), K = double(C.K);
    return {.Flops =
                (4 * Order - 2 * K) * K * double(C.M) * double(C.N) / Order,
            .LaunchesPerColumn = 0.5,
            .Copies = 3};
  }
  bool hasSmallResidual(const Call &Given, const Call &Result) const override {
    auto TimesQ = [&](const Probe &V) {
      return timesReflectors(Given[OpA], Given[OpTau], V, Given.TransA);
    };
    const Probe X = Probe::ofLength(Given.N);
    return agree(Given, times(Result[OpC], X),
                 Given.From == Side::Left ? TimesQ(times(Given[OpC], X))
                                          : times(Given[OpC], TimesQ(X)));
  }
};

} // namespace

constexpr FactorisationFamily Factorisation;
constexpr FormingFamily Forming;
constexpr ApplyingFamily Applying;
const SolverFamily &families::Geqrf = Factorisation, &families::Orgqr = Forming,
                   &families::Ormqr = Applying;
