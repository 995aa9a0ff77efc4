//===- Call.cpp - One BLAS call, whatever its spelling --------------------===//

#include "Core/Call.h"

#include <utility>

using namespace accel;

Range Shape::rowsOf(int64_t Column) const {
  int64_t Skip = Diagonal == Implied ? 1 : 0;
  if (Referenced == Upper)
    return {0, Column + 1 - Skip};
  if (Referenced == Lower)
    return {Column + Skip, Rows};
  return {0, Rows};
}

double Shape::elements() const {
  return double(Rows) *
         (Referenced == Full ? double(Columns) : double(Columns + 1) / 2);
}

Shape Operation::shape(Operand Op) const {
  auto Square = [&](int64_t Order) {
    Shape S{Order, Order,
            Triangle == Uplo::Upper ? Shape::Upper : Shape::Lower};
    if (isHermitian(Kind))
      S.Diagonal = Shape::RealOnly;
    if (Diagonal == Diag::Unit)
      S.Diagonal = Shape::Implied;
    return S;
  };
  auto Stored = [](Trans T, int64_t Rows, int64_t Columns) {
    return T == Trans::None ? Shape{Rows, Columns} : Shape{Columns, Rows};
  };

  if (Op == OpC)
    return isRankUpdate(Kind) ? Square(N) : Shape{M, N};
  if (Op == OpB && !takes(Kind, Arg::B))
    return {};
  if (isSided(Kind))
    return Op == OpA ? Square(K) : Shape{M, N};
  if (Op == OpB && Kind == Family::Gemm)
    return Stored(TransB, K, N);
  return Stored(TransA, M, K);
}

double Operation::flops() const {
  bool Half = !takes(Kind, Arg::B); // One triangle, once.
  return (Half ? 1.0 : 2.0) * (isComplex(Element) ? 4 : 1) * double(M) *
         double(N) * double(K);
}

double Operation::bytes(Operand Op) const {
  return shape(Op).elements() * double(sizeOf(Element));
}

double Operation::bytesRead() const {
  return bytes(OpA) + bytes(OpB) + (readsOutput() ? bytes(OpC) : 0);
}

bool Call::isValid() const {
  if (M < 0 || N < 0 || K < 0)
    return false;
  if (isRankUpdate(Kind) && TransA != Trans::None && TransA != adjoint())
    return false;
  return std::ranges::all_of(AllOperands, [&](Operand Op) {
    return (Op == OpB && !takes(Kind, Arg::B)) ||
           Matrices[Op].Ld >= std::max<int64_t>(1, shape(Op).Rows);
  });
}

/// LAPACK passes blocks of one array, whose address spans interleave. The
/// columns of each operand are disjoint and in address order, so one merge of
/// the two lists finds any shared element.
static bool overlap(const Call &C, Operand X, Operand Y) {
  Shape ShapeX = C.shape(X), ShapeY = C.shape(Y);
  auto Bytes = [&](Operand Op, Range Rows, int64_t First, int64_t Last) {
    return Range{reinterpret_cast<intptr_t>(C.at(Op, Rows.Begin, First)),
                 reinterpret_cast<intptr_t>(C.at(Op, Rows.End, Last))};
  };
  if (ShapeX.bounds().empty() || ShapeY.bounds().empty() ||
      intersect(Bytes(X, {0, ShapeX.Rows}, 0, ShapeX.Columns - 1),
                Bytes(Y, {0, ShapeY.Rows}, 0, ShapeY.Columns - 1))
          .empty())
    return false;

  for (int64_t I = 0, J = 0; I < ShapeX.Columns && J < ShapeY.Columns;) {
    Range InX = Bytes(X, ShapeX.rowsOf(I), I, I);
    Range InY = Bytes(Y, ShapeY.rowsOf(J), J, J);
    if (!intersect(InX, InY).empty())
      return true;
    ++(InX.End < InY.End ? I : J);
  }
  return false;
}

bool Call::inputOverlapsOutput() const {
  return overlap(*this, OpA, OpC) || overlap(*this, OpB, OpC);
}

Call Call::transposed() const {
  Call T = *this;
  std::swap(T.M, T.N);
  if (Kind == Family::Gemm) {
    std::swap(T.TransA, T.TransB);
    std::swap(T.Matrices[OpA], T.Matrices[OpB]);
    return T;
  }
  T.Triangle = Triangle == Uplo::Upper ? Uplo::Lower : Uplo::Upper;
  if (isSided(Kind)) {
    T.From = From == Side::Left ? Side::Right : Side::Left;
    return T;
  }
  // A transposition that the family does not have stays, and stays invalid.
  if (TransA == Trans::None || TransA == adjoint())
    T.TransA = TransA == Trans::None ? adjoint() : Trans::None;
  if (Kind == Family::Her2k)
    T.Alpha = std::conj(Alpha);
  return T;
}

Call Call::restrictedTo(Rect Part) const {
  if (isRankUpdate(Kind))
    Part.Rows = Part.Columns;
  Call Sub = *this;
  Sub.M = Part.Rows.size();
  Sub.N = Part.Columns.size();
  auto StartAt = [&](Operand Op, Rect R) {
    if (Op != OpB || takes(Kind, Arg::B))
      Sub.Matrices[Op].Data = at(Op, R.Rows.Begin, R.Columns.Begin);
  };

  StartAt(OpC, Part);
  if (isSided(Kind)) {
    StartAt(OpB, Part);
    return Sub;
  }
  Rect OfA = storedRect(TransA, Part.Rows, {0, K});
  StartAt(OpA, OfA);
  StartAt(OpB, Kind == Family::Gemm ? storedRect(TransB, {0, K}, Part.Columns)
                                    : OfA);
  return Sub;
}
