//===- StagedResult.cpp - A result that waits in host staging -------------===//

#include "Transfer/StagedResult.h"

#include <numeric>

using namespace accel;

StagedResult::StagedResult(const Call &Given, const Route &Via, bool IsChecked,
                           int Ranks, Workers &Threads)
    : Solver(*familyOf(Given.Kind).solver()), Given(Given), Result(Given),
      Threads(Threads) {
  Result.IsRowMajor = false;
  Result.Integer = Type::Int64;
  if (IsChecked)
    Solver.widenForCheck(Result);
  Solver.describe(Result);
  Result[OpInfo].Element = Type::Int32;
  if (Via.Downloads[OpA])
    Result.declare(OpDigest, {2, Given[OpA].Form.Columns}, Access::Write);

  // Operands that share their place on the device share it here too.
  auto IsStaged = [&](Operand X) {
    return Result[X].IsWritten || isConverted(X);
  };
  auto PlaceOf = [&](Operand X) { return Solver.placeOf(X).value_or(X); };
  PerOperand<int64_t> Sizes{}, Offsets{};
  for (Operand X : AllOperands)
    if (IsStaged(X))
      Sizes[PlaceOf(X)] =
          std::max(Sizes[PlaceOf(X)], alignTo(Result[X].Form.bounds().area() *
                                                  sizeOf(Result[X].Element),
                                              64));
  std::exclusive_scan(Sizes.begin(), Sizes.end(), Offsets.begin(), int64_t(0));
  std::byte *Start =
      Memory.emplace(Offsets.back() + Sizes.back(), Ranks).data();
  for (Operand X : AllOperands) {
    if (!IsStaged(X))
      continue;
    Result[X].Data = Start + Offsets[PlaceOf(X)];
    Result[X].Ld = Result[X].Form.Rows;
    if (Result[X].Form.Diagonal == Shape::RealOnly)
      Result[X].Form.Diagonal = Shape::Stored;
  }
  // BLAS's kernels have no info to commit.
  Result[OpInfo].setInteger(0, 0);

  if (!Via.FactorsInPlace)
    return;
  InPlace.emplace(Given[OpA], Result[OpA].Data, Via.SurvivesFault, Threads);
  Result[OpA] = Given[OpA];
}

MatrixRef StagedResult::gather(Operand Op) const {
  if (!isConverted(Op))
    return Given[Op];
  MatrixRef Converted = Result[Op].as(Given[Op].Form);
  copyMatrix(Given[Op], Converted, Threads);
  return Converted;
}

bool StagedResult::areInputsSafe() {
  const double Limit = Solver.safeMagnitude(Given.Element);
  auto IsSafe = [&](Operand Op) {
    const MatrixRef &X = Given[Op], Input = X.as(Solver.inputOf(Given, Op));
    if (!X.IsRead || isInteger(X.Element))
      return true;
    if (Given.RefusesAnyNan && Input.Form != X.Form &&
        !std::isfinite(largestIn(X.stored(), Threads)))
      return false;
    const double Largest = InPlace && Op == OpA
                               ? InPlace->largest()
                               : largestIn(Input.stored(), Threads);
    return Largest == 0 || (Largest < Limit && Largest > 1 / Limit);
  };
  if (!AreInputsSafe)
    AreInputsSafe = std::ranges::all_of(AllOperands, IsSafe);
  return *AreInputsSafe;
}

void StagedResult::commit() {
  if (InPlace)
    InPlace->keepResult();
  for (Operand X : AllOperands) {
    MatrixRef To = Given[X];
    To.Form.Rows = std::min(To.Form.Rows, Result[X].Form.Rows);
    To.Form.Columns = std::min(To.Form.Columns, Result[X].Form.Columns);
    // LAPACKE has no address for info, nor has gels for tau.
    if (To.IsWritten && To.Data && To.Data != Result[X].Data)
      copyMatrix(Result[X], To, Threads);
  }
}
