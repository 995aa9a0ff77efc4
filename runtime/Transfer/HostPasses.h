//===- HostPasses.h - Scanning and copying whole matrices on the host -----===//

#ifndef ACCEL_TRANSFER_HOSTPASSES_H
#define ACCEL_TRANSFER_HOSTPASSES_H

#include "Model/MatrixRef.h"
#include "Support/Workers.h"

#include <atomic>

namespace accel {

/// Visits \p Columns in parallel. It gives each thread a few hundred KiB at a
/// time, or \p Least columns.
template <class Function>
void forEachStrip(const MatrixRef &X, Range Columns, int64_t Least,
                  Workers &Threads, Function Visit) {
  if (X.empty())
    return;
  int64_t Width = std::max(TaskBytes / sizeOf(X.Element) / X.Form.Rows, Least);
  Threads.forEachPiece(Columns, Width, Visit);
}

/// Finds the largest real or imaginary part of some elements, within a factor
/// of two. Several threads may add to it. It is infinite if any is not finite.
class Magnitude {
public:
  explicit Magnitude(Type Element) : Element(Element) {}

  /// Adds what a column-major matrix refers to within \p Area.
  void take(const MatrixRef &X, Rect Area);
  /// Adds all of it.
  void take(const MatrixRef &X, Workers &Threads);
  double value() const;

private:
  Type Element;
  std::atomic<int32_t> Max = 0;
};

/// The magnitude of all of a column-major matrix.
double largestIn(const MatrixRef &X, Workers &Threads);

/// Copies what \p To refers to, from either layout or integer width. It
/// allocates nothing.
void copyMatrix(const MatrixRef &From, const MatrixRef &To, Workers &Threads);

/// The same for the columns \p Strip of two column-major matrices, on the
/// calling thread.
void copyColumns(const MatrixRef &From, const MatrixRef &To, Range Strip);

/// Has the system find the pages of a column-major matrix that is to be
/// written.
void prefault(const MatrixRef &X, Workers &Threads);

} // namespace accel

#endif // ACCEL_TRANSFER_HOSTPASSES_H
