//===- MatrixRef.cpp - A matrix in the host's memory ----------------------===//

#include "Model/MatrixRef.h"

#include <bit>
#include <cstring>

using namespace accel;

Scalar accel::loadScalar(Type T, const void *Address) {
  auto Load = [&]<class Real>(Real) -> Scalar {
    Real Parts[2] = {};
    std::memcpy(Parts, Address, sizeof(Real));
    if (isComplex(T))
      std::memcpy(Parts, Address, sizeof(Parts));
    return {Parts[0], Parts[1]};
  };
  return isDouble(T) ? Load(0.0) : Load(0.0F);
}

void accel::storeScalar(Type T, void *Address, Scalar Value) {
  if (isDouble(T)) {
    std::memcpy(Address, &Value, sizeOf(T));
    return;
  }
  const std::complex<float> Narrow(Value);
  std::memcpy(Address, &Narrow, sizeOf(T));
}

Scalar MatrixRef::value(int64_t Row, int64_t Column) const {
  bool IsReal = Row == Column && Form.Diagonal == Shape::RealOnly;
  return loadScalar(IsReal ? realOf(Element) : Element, at(Row, Column));
}

int64_t MatrixRef::integer(int64_t Row) const {
  int64_t Value = 0;
  std::memcpy(&Value, at(Row, 0), sizeOf(Element));
  return Element == Type::Int32 ? int32_t(Value) : Value;
}

void MatrixRef::setInteger(int64_t Row, int64_t Value) const {
  std::memcpy(at(Row, 0), &Value, sizeOf(Element));
}

MatrixRef MatrixRef::as(Shape Other) const {
  MatrixRef Result = *this;
  Result.Form = Other;
  return Result;
}

MatrixRef MatrixRef::stored() const {
  if (!IsRowMajor)
    return *this;
  constexpr std::array Opposite{Shape::Full, Shape::Lower, Shape::Upper};
  MatrixRef Result =
      as({Form.Columns, Form.Rows, Opposite[Form.Referenced], Form.Diagonal});
  Result.IsRowMajor = false;
  return Result;
}

MatrixRef MatrixRef::joined() const {
  if (Count == 1 || Members || Stride != Form.Columns * Ld * sizeOf(Element))
    return *this;
  MatrixRef Result = as({Form.Rows, Form.Columns * Count});
  Result.Count = 1;
  return Result;
}

/// As MatrixRef::span, of the first member alone.
static Range firstSpanOf(const MatrixRef &X) {
  return {std::bit_cast<int64_t>(X.Data),
          std::bit_cast<int64_t>(X.at(X.Form.Rows - 1, X.Form.Columns - 1)) +
              sizeOf(X.Element)};
}

Range MatrixRef::span() const {
  if (empty())
    return {};
  Range First = firstSpanOf(*this);
  int64_t Distance = (Count - 1) * Stride;
  return hull(First, {First.Begin + Distance, First.End + Distance});
}

bool MatrixRef::suitsDevice() const {
  return Count == 1 && !empty() && span().Begin % sizeOf(Element) == 0 &&
         Ld <= INT32_MAX / sizeOf(Element);
}

/// LAPACK passes blocks of one array, whose address spans interleave. The
/// columns of each matrix are disjoint and in address order, so one merge of
/// the two lists finds any shared element.
[[gnu::flatten]] bool accel::shareElements(const MatrixRef &X,
                                           const MatrixRef &Y) {
  if (intersect(X.span(), Y.span()).empty())
    return false;
  auto AddressesOf = [](const MatrixRef &Z, int64_t Column) {
    Range Rows = Z.Form.rowsOf(Column);
    return Range{std::bit_cast<int64_t>(Z.at(Rows.Begin, Column)),
                 std::bit_cast<int64_t>(Z.at(Rows.End, Column))};
  };
  const MatrixRef First = X.stored(), Second = Y.stored();
  for (int64_t I = 0, J = 0;
       I < First.Form.Columns && J < Second.Form.Columns;) {
    Range InFirst = AddressesOf(First, I), InSecond = AddressesOf(Second, J);
    if (!intersect(InFirst, InSecond).empty())
      return true;
    ++(InFirst.End < InSecond.End ? I : J);
  }
  return false;
}

/// Outputs may follow one another, or be stacked within one taller matrix.
bool accel::membersMayOverlap(const MatrixRef &Output) {
  const int64_t Step = std::abs(Output.Stride), Size = sizeOf(Output.Element);
  const int64_t Height = Output.Form.Rows * Size;
  bool AreStacked =
      Step >= Height && (Output.Count - 1) * Step + Height <= Output.Ld * Size;
  return Step < firstSpanOf(Output).size() && !AreStacked;
}

/// Inputs may lie apart from all outputs, or between them, as in an array of
/// structures.
bool accel::batchesMayOverlap(const MatrixRef &Input, const MatrixRef &Output) {
  if (intersect(Input.span(), Output.span()).empty())
    return false;
  Range In = firstSpanOf(Input), Out = firstSpanOf(Output);
  return Input.Stride != Output.Stride || !intersect(In, Out).empty() ||
         hull(In, Out).size() > std::abs(Output.Stride);
}
