//===- Blocking.h - Fitting a call into device memory ---------------------===//

#ifndef ACCEL_PLAN_BLOCKING_H
#define ACCEL_PLAN_BLOCKING_H

#include "Model/Call.h"
#include "Model/Profile.h"

#include <optional>

namespace accel {

class TiledFamily;

/// The device buffers of one operand.
struct Allotment {
  /// The capacity of each.
  int64_t Elements = 0;
  /// One holds the whole operand. With two, one fills while the other is used.
  int Buffers = 0;
  /// How many times the operand crosses the link on its way up.
  double Uploads = 0;

  bool isWhole() const { return Buffers == 1; }
};

/// How much of each of a family's three extents is on the device at once.
struct Blocking {
  int64_t M = 0;
  int64_t N = 0;
  int64_t K = 0;
  PerMatrix<Allotment> Allotments;
  /// Counting what has to be uploaded more than once.
  double UploadBytes = 0;
  double Blocks = 0;

  /// Gives \p Op, if the call has it, buffers of \p Elements. It is cut into
  /// \p Parts, each of which crosses the link \p Uploads times.
  void allot(const Call &C, Operand Op, int64_t Elements, double Parts,
             double Uploads);
  int64_t elements() const;
};

/// The stride of a device matrix with \p Rows rows.
int64_t deviceLd(Type Element, int64_t Rows);
/// The elements of a device buffer that holds \p Block.
int64_t capacityFor(Type Element, Shape Block);

/// The blocking that costs least among those that fit in \p MemoryBytes.
std::optional<Blocking> chooseBlocking(const TiledFamily &Kind, const Call &C,
                                       const Profile &Rates,
                                       int64_t MemoryBytes);

} // namespace accel

#endif // ACCEL_PLAN_BLOCKING_H
