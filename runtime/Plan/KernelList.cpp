//===- KernelList.cpp - A solver's algorithm, as kernels on the device ----===//

#include "Plan/KernelList.h"

#include <utility>

using namespace accel;

View KernelList::allocate(Type Element, Shape Form) {
  const int64_t Size = sizeOf(Element), Ld = alignTo(Form.Rows, 128 / Size);
  const int64_t Offset = Plan.ArenaBytes / Size;
  Plan.ArenaBytes += alignTo(Ld * Form.Columns * Size, 256);
  return {Offset, Ld};
}

/// Each solver's info is committed before anything else goes on. The pivots of
/// a failed factorisation could otherwise lead a solve out of bounds.
void KernelList::add(Kernel K) {
  if (!isComplex(K.Element))
    K.TransA = std::min(K.TransA, Trans::Transpose);
  Plan.Steps.push_back({std::nullopt, 0, Plan.Commits.size()});
  Plan.Kernels.push_back(K);
  if (isLapack(K.Kind))
    Plan.Commits.push_back({Panels[OpInfo].front(), Plan.Kernels.size()});
}

/// Unless \p Op is a solver's, its M and N are those of C.
void KernelList::add(Kernel::Action Does, Operation Op,
                     const PerMatrix<DeviceMatrix> &Matrices) {
  Kernel K{Op, Views, Does};
  K.Element = Whole.Element;
  if (!isLapack(K.Kind)) {
    K.M = Matrices[OpC].Rows;
    K.N = Matrices[OpC].Columns;
  }
  for (Operand X : AllMatrices)
    K.Views[X] = Matrices[X].At;
  if (K.M > 0 && K.N > 0)
    add(K);
}

void KernelList::solve(Family Kind) {
  Kernel K{Whole, Views};
  K.Kind = Kind;
  add(K);
}

void KernelList::solve(Operation Op, const PerMatrix<DeviceMatrix> &Matrices) {
  add(Kernel::Routine, Op, Matrices);
}

void KernelList::copy(DeviceMatrix From, DeviceMatrix To, Trans Op) {
  add(Kernel::Copy, {.TransA = Op}, {From, {}, To});
}

void KernelList::multiply(DeviceMatrix A, Trans Op, DeviceMatrix B,
                          DeviceMatrix C) {
  add(Kernel::Routine, {.TransA = Op, .K = B.Rows}, {A, B, C});
}

void KernelList::apply(Family Kind, Side From, DeviceTriangle A, Trans Op,
                       DeviceMatrix X) {
  add(Kernel::Routine,
      {.Kind = Kind,
       .From = From,
       .Triangle = A.Part,
       .TransA = Op,
       .Diagonal = A.Diagonal,
       .K = A.Square.Rows,
       .Beta = 1},
      {A.Square, {}, X});
}

/// Sixteen panels add a tenth to a triangle's work, and keep the kernels large.
static std::vector<Range> panelsOf(const DeviceTriangle &A) {
  constexpr int64_t LeastWidth = 128;
  const int64_t Order = A.Square.Rows;
  return cut({0, Order}, alignTo(divideCeil(Order, 16), LeastWidth));
}

/// The rows that the triangle has in \p Panel, beside the diagonal block.
static Range besideDiagonal(const DeviceTriangle &A, Range Panel) {
  return A.Part == Uplo::Upper ? Range{0, Panel.Begin}
                               : Range{Panel.End, A.Square.Rows};
}

static DeviceTriangle diagonalBlock(const DeviceTriangle &A, Range Span) {
  return {A.Square.block(Span, Span), A.Part, A.Diagonal};
}

void KernelList::applyWithin(Family Kind, Side From, DeviceTriangle A, Trans Op,
                             DeviceMatrix X) {
  const bool IsLeft = From == Side::Left;
  for (Range Panel : panelsOf(A)) {
    const Range Span = (A.Part == Uplo::Upper) == IsLeft
                           ? Range{0, Panel.End}
                           : Range{Panel.Begin, X.Rows};
    apply(Kind, From, diagonalBlock(A, Span), Op,
          IsLeft ? X.block(Span, Panel) : X.block(Panel, Span));
  }
}

/// Only a BLAS kernel reads just one triangle of a block, so each diagonal
/// block is copied as its product with the identity.
void KernelList::copy(DeviceTriangle From, DeviceMatrix To) {
  identity(To);
  for (Range Panel : panelsOf(From)) {
    const Range Rest = besideDiagonal(From, Panel);
    copy(From.Square.block(Rest, Panel), To.block(Rest, Panel));
    apply(Family::Trmm, Side::Left, diagonalBlock(From, Panel), Trans::None,
          To.block(Panel, Panel));
  }
}

void KernelList::mirror(DeviceTriangle From, DeviceMatrix To) {
  const std::vector<Range> All = panelsOf(From);
  const DeviceMatrix Unit = scratch(All[0].size(), All[0].size());
  identity(Unit);
  for (Range Panel : All) {
    const Range Rest = besideDiagonal(From, Panel);
    const DeviceMatrix Beside = From.Square.block(Rest, Panel);
    copy(Beside, To.block(Rest, Panel));
    copy(Beside, To.block(Panel, Rest), Trans::Conjugate);
    add(Kernel::Routine,
        {.Kind = isComplex(Whole.Element) ? Family::Hemm : Family::Symm,
         .Triangle = From.Part,
         .K = Panel.size()},
        {From.Square.block(Panel, Panel), Unit, To.block(Panel, Panel)});
  }
}

/// SolverFamily::acceptsDigest says what this computes. The norms are one batch
/// of products of a row and a column.
void KernelList::digest() {
  const DeviceMatrix A = (*this)[OpA], Digest = (*this)[OpDigest];
  const int64_t Order = std::min(A.Rows, A.Columns);
  zero(Digest);
  copy(A.leading(Order).diagonal(), Digest.block({0, 1}, {0, Order}));
  if (Whole[OpA].Form.Referenced != Shape::Full)
    return;
  View Columns = A.At, Norms = Digest.rows({1, 2}).At;
  Columns.Stride = Columns.Ld;
  Norms.Stride = Norms.Ld;
  add({{.Element = Whole.Element,
        .TransA = Trans::Conjugate,
        .M = 1,
        .N = 1,
        .K = A.Rows,
        .Count = A.Columns},
       {Columns, Columns, Norms}});
}

DeviceMatrix KernelList::exchange() {
  for (const Transfer &T : Panels[OpValues])
    Plan.Commits.push_back({T, Plan.Kernels.size(), Plan.Commits.size()});
  const int64_t Length = Whole[OpTau].Form.Rows;
  const View Column = allocate(Whole.Element, {Length, 1});
  for (Transfer T : Panels[OpTau]) {
    T.OnDevice.Offset = Column.Offset + T.Area.Rows.Begin;
    Plan.Steps.push_back({T, 0, Plan.Commits.size()});
  }
  return {{Column.Offset, 1}, 1, Length};
}
