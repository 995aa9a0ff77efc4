//===- Timing.h - How long the stages of an offloaded call take -----------===//

#ifndef ACCEL_DISPATCH_TIMING_H
#define ACCEL_DISPATCH_TIMING_H

#include "Core/Call.h"
#include "Core/Profile.h"

namespace accel {

/// Each stage's seconds if it ran alone, and the tiling that follows from them.
class Timing {
public:
  Timing(const Operation &Op, const Profile &Rates, double UploadBytes);

  /// The predicted length of the call, with its stages overlapped.
  double total() const;

  /// How many pieces to cut the call into.
  double pieces() const { return Pieces; }

  /// The length of the pieces to cut \p Length into.
  int64_t grain(int64_t Length) const;

  /// How much of the inner dimension \p K to apply to the whole output before
  /// starting to finish parts of it.
  int64_t leadingDepth(int64_t K) const;

private:
  double Upload;
  double UploadOfOutput;
  double Compute;
  double Download;
  double Longest;
  double PieceCost;
  double Pieces;
};

} // namespace accel

#endif // ACCEL_DISPATCH_TIMING_H
