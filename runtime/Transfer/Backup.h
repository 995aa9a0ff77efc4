//===- Backup.h - The input of a factorisation that is done in place ------===//
//
// Factors go straight to the caller's matrix. If the device then fails, or they
// are rejected, the host's routine needs the input back. So the host copies it
// while it would otherwise wait for the device, and in the same pass scans it
// for what is not finite. This is its only pass beyond the transfers.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_TRANSFER_BACKUP_H
#define ACCEL_TRANSFER_BACKUP_H

#include "Transfer/HostPasses.h"

namespace accel {

class Backup {
public:
  /// \p Room is for a copy of the column-major \p Input without gaps. Unless
  /// \p IsWanted, the input is only scanned until want is called.
  Backup(const MatrixRef &Input, std::byte *Room, bool IsWanted,
         Workers &Threads);
  /// Puts back what has been overwritten, unless keepResult has been called.
  ~Backup();
  Backup(const Backup &) = delete;
  Backup &operator=(const Backup &) = delete;

  /// Does a small part of the pass. Returns false if it was complete.
  bool advance();
  /// Completes the scan, and returns the input's magnitude.
  double largest();

  bool isWanted() const { return IsWanted; }
  /// This is for before anything has been overwritten.
  void want();
  /// To be called before the first \p Columns are overwritten.
  void giveUp(int64_t Columns);
  void keepResult() { Overwritten = 0; }

  /// Whether some of the input is gone for good.
  bool isInputLost() const { return Overwritten && !IsWanted; }
  /// The input's values, once the pass is complete.
  MatrixRef original() const { return Copy.as(Input.Form); }

private:
  const MatrixRef Input;
  /// These two have all the bytes, even those of a Hermitian diagonal that
  /// LAPACK ignores.
  const MatrixRef Whole, Copy;
  Workers &Threads;
  bool IsWanted;
  /// Both count columns from the first.
  int64_t Done = 0, Overwritten = 0;
  Magnitude Largest;
};

} // namespace accel

#endif // ACCEL_TRANSFER_BACKUP_H
