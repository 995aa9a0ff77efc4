//===- KernelList.h - A solver's algorithm, as kernels on the device ------===//
//
// A solver family writes its algorithm as kernels on blocks of its operands and
// of scratch matrices, all of which are whole on the device. SolverFamily::plan
// puts the transfers around them.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_PLAN_KERNELLIST_H
#define ACCEL_PLAN_KERNELLIST_H

#include "Plan/DevicePlan.h"

namespace accel {

/// The operand in which the device sums up a factorisation that it is to
/// download directly. The host then need not read the factors to judge them. No
/// factorisation has a C of its own.
inline constexpr Operand OpDigest = OpC;

struct DeviceMatrix {
  View At;
  int64_t Rows = 0, Columns = 0;

  DeviceMatrix block(Range Down, Range Across) const {
    return {{At.Offset + Across.Begin * At.Ld + Down.Begin, At.Ld, 0, At.In},
            Down.size(),
            Across.size()};
  }
  DeviceMatrix rows(Range Down) const { return block(Down, {0, Columns}); }
  /// The square in the first \p Order rows and columns.
  DeviceMatrix leading(int64_t Order) const {
    return block({0, Order}, {0, Order});
  }
  /// The diagonal of a square, as one row.
  DeviceMatrix diagonal() const {
    return {{At.Offset, At.Ld + 1, 0, At.In}, 1, Columns};
  }
};

/// A triangular matrix on the device.
struct DeviceTriangle {
  DeviceMatrix Square;
  Uplo Part;
  Diag Diagonal = Diag::NonUnit;
};

class KernelList {
public:
  explicit KernelList(const Call &Whole) : Whole(Whole) {}

  DeviceMatrix operator[](Operand Op) const {
    return {Views[Op], Whole[Op].Form.Rows, Whole[Op].Form.Columns};
  }
  /// A matrix in the arena, whose elements may be anything.
  DeviceMatrix scratch(int64_t Rows, int64_t Columns) {
    return {allocate(Whole.Element, {Rows, Columns}), Rows, Columns};
  }

  /// Adds the vendor's solver for \p Kind, with the call's own flags, sizes and
  /// operands. Nothing after a solver starts unless it has succeeded.
  void solve(Family Kind);
  /// The same for \p Op, with \p Matrices in the place of A, B and C.
  void solve(Operation Op, const PerMatrix<DeviceMatrix> &Matrices);

  void zero(DeviceMatrix X) { add(Kernel::Zero, {}, {{{}, {}, X}}); }
  void identity(DeviceMatrix X) { add(Kernel::Identity, {}, {{{}, {}, X}}); }
  /// Sets \p To to op(\p From).
  void copy(DeviceMatrix From, DeviceMatrix To, Trans Op = Trans::None);
  /// Sets all of \p To, with zeros outside the triangle.
  void copy(DeviceTriangle From, DeviceMatrix To);
  /// Sets all of \p To to the Hermitian matrix of which \p From is a triangle.
  void mirror(DeviceTriangle From, DeviceMatrix To);
  /// C = op(A) B.
  void multiply(DeviceMatrix A, Trans Op, DeviceMatrix B, DeviceMatrix C);
  /// Adds a trmm or a trsm, as \p Kind says.
  void apply(Family Kind, Side From, DeviceTriangle A, Trans Op,
             DeviceMatrix X);
  /// The same for a third of the work, where just A's triangle of X is wanted
  /// and the other does not affect it.
  void applyWithin(Family Kind, Side From, DeviceTriangle A, Trans Op,
                   DeviceMatrix X);

  /// Commits the values that have been computed so far. The family derives tau
  /// from them on the host, and that is uploaded to the row which this returns.
  DeviceMatrix exchange();

private:
  friend class SolverFamily;

  void digest();
  View allocate(Type Element, Shape Form);
  void add(Kernel::Action Does, Operation Op,
           const PerMatrix<DeviceMatrix> &Matrices);
  void add(Kernel K);

  const Call &Whole;
  PerOperand<View> Views{};
  /// Each operand's transfers.
  PerOperand<std::vector<Transfer>> Panels;
  DevicePlan Plan;
};

} // namespace accel

#endif // ACCEL_PLAN_KERNELLIST_H
