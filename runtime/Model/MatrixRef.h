//===- MatrixRef.h - A matrix in the host's memory ------------------------===//

#ifndef ACCEL_MODEL_MATRIXREF_H
#define ACCEL_MODEL_MATRIXREF_H

#include "Blas/Routine.h"
#include "Support/Rect.h"

#include <complex>

namespace accel {

using Scalar = std::complex<double>;

/// The machine epsilon, which is twice the unit roundoff.
inline double epsilonOf(Type T) { return isDouble(T) ? 0x1p-52 : 0x1p-23; }

/// Reads or writes one element. These need no alignment.
Scalar loadScalar(Type T, const void *Address);
void storeScalar(Type T, void *Address, Scalar Value);

/// The elements of a matrix that a routine refers to.
struct Shape {
  enum Part : uint8_t { Full, Upper, Lower };
  enum DiagonalKind : uint8_t { Stored, RealOnly, Implied };

  int64_t Rows = 0, Columns = 0;
  Part Referenced = Full;
  DiagonalKind Diagonal = Stored;

  bool operator==(const Shape &) const = default;
  Rect bounds() const { return {{0, Rows}, {0, Columns}}; }
  Range rowsOf(int64_t Column) const {
    int64_t Skip = Diagonal == Implied ? 1 : 0;
    return {Referenced == Lower ? Column + Skip : 0,
            Referenced == Upper ? std::min(Column + 1 - Skip, Rows) : Rows};
  }
  double elements() const {
    return double(Rows) *
           (Referenced == Full ? double(Columns) : double(Columns + 1) / 2);
  }
  Shape with(DiagonalKind Other) const {
    return {Rows, Columns, Referenced, Other};
  }
};

/// It does not own the elements. A vector is a matrix with one column.
struct MatrixRef {
  std::byte *Data = nullptr;
  int64_t Ld = 0;
  Shape Form{};
  Type Element = Type::D;
  bool IsRowMajor = false;
  /// Whether the routine needs the old values, and whether it leaves new ones.
  bool IsRead = false, IsWritten = false;
  /// A batch has Count matrices, Stride bytes apart. Their columns are numbered
  /// one after the other.
  int64_t Count = 1, Stride = 0;
  /// If set, each member's address. Stride then says only whether they differ.
  std::byte *const *Members = nullptr;

  bool empty() const { return Form.bounds().empty(); }
  /// Whether all members of a batch use this one matrix.
  bool isShared() const { return Stride == 0; }
  double bytes() const {
    return Form.elements() * double(sizeOf(Element) * (isShared() ? 1 : Count));
  }

  std::byte *addressOfMember(int64_t Index) const {
    return Members ? Members[Index] : Data + Index * Stride;
  }
  std::byte *at(int64_t Row, int64_t Column) const {
    std::byte *Member = Data;
    if (Count > 1) {
      Member = addressOfMember(Column / Form.Columns);
      Column %= Form.Columns;
    }
    return Member + (IsRowMajor ? Row * Ld + Column : Column * Ld + Row) *
                        sizeOf(Element);
  }
  /// An element as the routine takes it, so a Hermitian diagonal is real.
  Scalar value(int64_t Row, int64_t Column) const;
  int64_t integer(int64_t Row) const;
  void setInteger(int64_t Row, int64_t Value) const;

  /// Calls `Visit(Row, Column, Value)` for what the routine refers to, and for
  /// an implied diagonal.
  template <class Function> void forEachElement(Function Visit) const {
    for (int64_t J = 0; J < Form.Columns; ++J) {
      if (Form.Diagonal == Shape::Implied)
        Visit(J, J, Scalar(1));
      for (auto [I, End] = Form.rowsOf(J); I < End; ++I)
        Visit(I, J, value(I, J));
    }
  }

  /// Other elements of the same array.
  MatrixRef as(Shape Other) const;
  /// The same memory, read as column-major. That transposes a row-major matrix.
  MatrixRef stored() const;
  /// A batch whose members follow each other without a gap, as one wide matrix.
  /// Any other is returned as it is.
  MatrixRef joined() const;
  /// The addresses from the first byte, of any member, to just past the last.
  /// It is not for a batch that has a list of addresses.
  Range span() const;
  /// Whether a kernel could take the matrix with its own address and stride.
  bool suitsDevice() const;
};

/// Whether two matrices, which are not batches, have an element in common.
bool shareElements(const MatrixRef &X, const MatrixRef &Y);

/// Whether two members of the batch \p Output have an element in common, or one
/// has with any member of \p Input. For an unusual layout, the answer is yes.
bool membersMayOverlap(const MatrixRef &Output);
bool batchesMayOverlap(const MatrixRef &Input, const MatrixRef &Output);

} // namespace accel

#endif // ACCEL_MODEL_MATRIXREF_H
