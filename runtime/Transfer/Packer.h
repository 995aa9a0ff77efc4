//===- Packer.h - Between a host matrix and pinned memory -----------------===//

#ifndef ACCEL_TRANSFER_PACKER_H
#define ACCEL_TRANSFER_PACKER_H

#include "Plan/DevicePlan.h"
#include "Support/Workers.h"

namespace accel {

/// These copy the area of \p T between the column-major \p X and a slot. Of
/// \p X, they touch exactly the elements that the routine refers to.
void packBlock(const MatrixRef &X, const Transfer &T, std::byte *Slot,
               Workers &Threads);
void unpackBlock(const MatrixRef &X, const Transfer &T, const std::byte *Slot,
                 Workers &Threads);

/// As unpackBlock, but adds the slot's values to \p Beta times those of \p X.
void addBlock(const MatrixRef &X, Scalar Beta, const Transfer &T,
              const std::byte *Slot, Workers &Threads);

} // namespace accel

#endif // ACCEL_TRANSFER_PACKER_H
