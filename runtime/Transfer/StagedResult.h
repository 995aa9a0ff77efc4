//===- StagedResult.h - A result that waits in host staging ---------------===//
//
// A factorisation cannot be finished from half of its result. So the caller's
// memory is not written until all of the result is here, and has been accepted.
// The exception is the A of a plain factorisation, which has a Backup instead.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_TRANSFER_STAGEDRESULT_H
#define ACCEL_TRANSFER_STAGEDRESULT_H

#include "Routines/Families.h"
#include "Transfer/Backup.h"
#include "Transfer/Staging.h"

namespace accel {

class StagedResult {
public:
  /// Finds the memory, or throws std::bad_alloc. \p Ranks on the node may want
  /// as much. \p IsChecked asks for all that the residual check needs.
  StagedResult(const Call &Given, const Route &Via, bool IsChecked, int Ranks,
               Workers &Threads);

  /// The input \p Op as a device takes it. If the caller's is row-major or has
  /// other integers, this converts it into the staging.
  MatrixRef gather(Operand Op) const;
  /// Whether the inputs are finite, and within the family's safe magnitude.
  bool areInputsSafe();

  /// Writes the caller's memory. It cannot fail.
  void commit();

  const SolverFamily &Solver;
  const Call &Given;
  /// The call as a device runs it. What it writes or needs converted is in the
  /// staging.
  Call Result;

private:
  bool isConverted(Operand Op) const {
    return Given[Op].IsRowMajor || Given[Op].Element != Result[Op].Element;
  }

  Workers &Threads;
  std::optional<Staging> Memory;
  std::optional<bool> AreInputsSafe;

public:
  /// Set if the A of Result is the caller's own. Its copy is in Memory.
  std::optional<Backup> InPlace;
};

} // namespace accel

#endif // ACCEL_TRANSFER_STAGEDRESULT_H
