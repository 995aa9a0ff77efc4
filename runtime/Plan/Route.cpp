//===- Route.cpp - How a call's bytes reach the device and come back ------===//

#include "Plan/Route.h"

using namespace accel;

Call Route::onDevice(const Call &C) const {
  Call Product = C;
  if (AddsProduct) {
    Product.Beta = 0;
    Product[OpC].IsRead = false;
  }
  return Product;
}

/// A direct transfer is a rectangle, so the squares along a triangle's diagonal
/// are staged all the same. There are at least 16, unless they would be
/// narrower than 128 columns.
static double bytesStaged(const MatrixRef &X, bool IsDirect) {
  if (!IsDirect)
    return X.bytes();
  if (X.Form.Referenced == Shape::Full)
    return 0;
  return X.bytes() * std::clamp(128 / double(X.Form.Columns), 1.0 / 16, 1.0);
}

double Route::packSeconds(const Call &C, Operand Op,
                          const Profile &Rates) const {
  if (!C[Op].IsRead || (AddsProduct && Op == OpC))
    return 0;
  return bytesStaged(C[Op], Uploads[Op]) / Rates.PackRate;
}

double Route::unpackSeconds(const Call &C, Operand Op,
                            const Profile &Rates) const {
  if (!C[Op].IsWritten)
    return 0;
  return bytesStaged(C[Op], Downloads[Op]) /
         (AddsProduct ? Rates.AddRate : Rates.PackRate);
}

Profile Route::along(const Call &C, Profile Rates) const {
  if (direct().none() && !AddsProduct)
    return Rates;
  double Seconds = 0;
  for (Operand Op : AllMatrices)
    Seconds += packSeconds(C, Op, Rates) + unpackSeconds(C, Op, Rates);
  const double Bytes = onDevice(C).bytesRead() + C.bytesWritten();
  Rates.PackRate = Seconds > 0 ? Bytes / Seconds : INFINITY;
  return Rates;
}

bool accel::suitsDirectTransfer(const MatrixRef &X) {
  // A smaller matrix is packed in the time that it takes to check its pages. A
  // shorter column costs a strided copy more than its bytes do.
  constexpr int64_t LeastBytes = 512 << 10, LeastColumnBytes = 256;
  const int64_t Size = sizeOf(X.Element);
  if (X.IsRowMajor || X.empty())
    return false;
  const MatrixRef Whole = X.joined();
  return Whole.suitsDevice() &&
         Whole.Form.bounds().area() >= LeastBytes / Size &&
         (X.Ld == X.Form.Rows || X.Form.Rows * Size >= LeastColumnBytes);
}
