//===- Sided.cpp - symm, hemm, trmm and trsm ------------------------------===//
//
// With A on the left, the columns of the output are independent of each other,
// and with A on the right the rows are. The output is therefore cut into such
// panels, each computed and committed in turn. Below, "along" is the dimension
// in which A acts and "across" the other.
//
// When A is on the device, a panel is one kernel. While A is still arriving,
// or if it does not fit, a panel sweeps over it: for each diagonal block, the
// routine itself on that block and gemm on the part beside it.
//
//===----------------------------------------------------------------------===//

#include "Plan/PlanBuilder.h"
#include "Routines/Families.h"

using namespace accel;

namespace {

class Panel {
public:
  Panel(PlanBuilder &Builder, const Call &Op, Range Across)
      : Builder(Builder), Op(Op), Across(Across) {}

  Rect area() const { return part({0, Op.K}); }
  void sweep(int64_t Width);

private:
  bool isLeft() const { return Op.From == Side::Left; }
  Rect part(Range Along) const {
    return isLeft() ? Rect{Along, Across} : Rect{Across, Along};
  }
  bool feedsForwards() const;
  void diagonal(Scalar Alpha, Range Along, Scalar Beta);
  void update(Scalar Alpha, Range From, Scalar Beta, Range To);

  PlanBuilder &Builder;
  const Call &Op;
  Range Across;
};

/// What the four families share. K is the order of A.
struct SidedFamily : TiledFamily {
  void transpose(Call &C) const override {
    std::swap(C.M, C.N);
    C.Triangle = C.Triangle == Uplo::Upper ? Uplo::Lower : Uplo::Upper;
    C.From = C.From == Side::Left ? Side::Right : Side::Left;
  }

  /// The part spans the side along which A acts.
  PerMatrix<Rect> blocksFor(const Call &C, Rect Part) const override {
    return {C[OpA].Form.bounds(), Part, Part};
  }

  /// A triangular solve is a chain of small kernels, so it needs wide panels.
  int64_t grainsPerTile() const override { return 2; }

  /// Blocks cut N across, and K into panels of A.
  Cuts cuts(const Operation &Op) const override {
    bool IsLeft = Op.From == Side::Left;
    return {{Op.K, IsLeft ? Op.N : Op.M, Op.K}, false, !IsLeft, OpA};
  }

  void allot(const Call &C, Blocking &B,
             std::array<double, 3> Parts) const override {
    auto [InM, InN, InK] = Parts;
    B.allot(C, OpA,
            std::max(capacityFor(C.Element, {B.M, B.K}),
                     capacityFor(C.Element, {B.K, B.M})),
            InK, InN);
    const Shape Held = C.From == Side::Left ? Shape{B.M, B.N} : Shape{B.N, B.M};
    for (Operand X : {OpB, OpC})
      B.allot(C, X, capacityFor(C.Element, Held), InN, 1);
  }

  void schedule(PlanBuilder &Builder, const Call &Op, const Blocking &Blocks,
                const Timing &Times) const override;
};

struct SymmetricFamily final : SidedFamily {
  bool describe(Call &C) const override {
    C.K = C.From == Side::Left ? C.M : C.N;
    C.declare(
        OpA,
        C.triangle(C.K, isHermitian(C.Kind) ? Shape::RealOnly : Shape::Stored),
        Access::Read);
    C.declare(OpB, {C.M, C.N}, Access::Read);
    C.declare(OpC, {C.M, C.N}, C.Beta == 0.0 ? Access::Write : Access::Update);
    C.FlopsPerPoint = 2;
    return true;
  }
};

struct TriangularFamily final : SidedFamily {
  constexpr explicit TriangularFamily(bool Solves) : Solves(Solves) {}

  bool describe(Call &C) const override {
    C.K = C.From == Side::Left ? C.M : C.N;
    C.Beta = 1;
    C.declare(OpA,
              C.triangle(C.K, C.Diagonal == Diag::Unit ? Shape::Implied
                                                       : Shape::Stored),
              Access::Read);
    C.declare(OpC, {C.M, C.N}, Access::Update);
    C.FlopsPerPoint = 1;
    return true;
  }

  double errorScale(const Call &C, const PerMatrix<double> &Norms,
                    double ResultNorm) const override {
    return Solves ? ResultNorm : std::abs(C.Alpha) * Norms[OpA] * Norms[OpC];
  }
  bool accumulates() const override { return false; }
  bool isSolve() const override { return Solves; }

  bool Solves;
};

} // namespace

constexpr SymmetricFamily Symmetric;
constexpr TriangularFamily Product(false), Solve(true);
const TiledFamily &families::Symm = Symmetric, &families::Hemm = Symmetric,
                  &families::Trmm = Product, &families::Trsm = Solve;

/// Whether the part of A beside a diagonal block links it with later indices.
bool Panel::feedsForwards() const {
  bool Lower = (Op.Triangle == Uplo::Lower) == (Op.TransA == Trans::None);
  return Lower == isLeft();
}

void Panel::diagonal(Scalar Alpha, Range Along, Scalar Beta) {
  Builder.own(Alpha, {Along, Along}, part(Along), Beta, part(Along));
}

/// Adds what the part \p From of the input gives to the part \p To.
void Panel::update(Scalar Alpha, Range From, Scalar Beta, Range To) {
  Range Rows = isLeft() ? To : From, Columns = isLeft() ? From : To;
  Trans Read = Op.TransA;
  if (!isTriangular(Op.Kind) &&
      (Rows.Begin > Columns.Begin) != (Op.Triangle == Uplo::Lower))
    Read = Op.adjoint();
  Block A = blockOf(OpA, Read, Rows, Columns);
  Block Input{isTriangular(Op.Kind) ? OpC : OpB, part(From)};
  Builder.gemm(Alpha, isLeft() ? A : Input, isLeft() ? Input : A, Beta,
               part(To));
}

void Panel::sweep(int64_t Width) {
  // trmm works in place, so it must use each part before overwriting it.
  bool Backwards = feedsForwards() == (Op.Kind == Family::Trmm);
  bool First = true;
  for (Range Here : cut({0, Op.K}, Width, Backwards)) {
    Range Fed = feedsForwards() ? Range{Here.End, Op.K} : Range{0, Here.Begin};
    // The first step touches the whole panel, and so does its scaling.
    if (Op.Kind == Family::Trsm) {
      Scalar Scale = First ? Op.Alpha : 1.0;
      diagonal(Scale, Here, 1);
      update(-1, Here, Scale, Fed);
    } else if (Op.Kind == Family::Trmm) {
      update(Op.Alpha, Here, 1, Fed);
      diagonal(Op.Alpha, Here, 1);
    } else {
      Scalar Scale = First ? Op.Beta : 1.0;
      diagonal(Op.Alpha, Here, Scale);
      update(Op.Alpha, Here, Scale, Fed);
      update(Op.Alpha, Fed, 1, Here);
    }
    First = false;
  }
}

void SidedFamily::schedule(PlanBuilder &Builder, const Call &Op,
                           const Blocking &Blocks, const Timing &Times) const {
  int64_t Breadth = Op.From == Side::Left ? Op.N : Op.M;
  bool KeepsA = Blocks.Allotments[OpA].isWhole();
  int64_t Grain = grainsPerTile() * Times.grain(Breadth);

  for (Range Held : cut({0, Breadth}, Blocks.N)) {
    for (Operand X : {OpB, OpC})
      if (Blocks.Allotments[X].Buffers)
        Builder.map(X, Panel(Builder, Op, Held).area());
    for (Range Across : cut(Held, KeepsA ? Grain : Held.size())) {
      Panel P(Builder, Op, Across);
      if (!KeepsA)
        P.sweep(Blocks.K);
      else
        P.sweep(Across.Begin == 0 ? 2 * Times.grain(Op.K) : Op.K);
      Builder.commit(P.area(), /*WholeRows=*/Op.From == Side::Right);
    }
  }
}
