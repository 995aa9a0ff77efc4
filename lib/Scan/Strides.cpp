//===- Strides.cpp - Strides that the library would reject ----------------===//
//
// A stride must be at least 1, and at least the length of a stored column (or
// row, in CBLAS's row-major layout). Which size that is depends on the layout
// and on one flag. A stride is reported only if it is too small for every
// value that those can have.
//
//===----------------------------------------------------------------------===//

#include "Scan/Signature.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace accel;
using namespace accel::scan;

constexpr int64_t CblasRowMajor = 101, CblasNoTrans = 111, CblasLeft = 141;

/// The flag on which the shape of the matrix with this stride may depend.
static Arg flagFor(Family Kind, Arg Stride) {
  if (isSided(Kind))
    return Arg::Side;
  return Kind == Family::Gemm && Stride == Arg::LdB ? Arg::TransB : Arg::TransA;
}

/// The rows and columns of the matrix with this stride. \p IsPlain means that
/// its flag says "left" or "not transposed".
static std::pair<Arg, Arg> extentsOf(Family Kind, Arg Stride, bool IsPlain) {
  using enum Arg;
  if (isSided(Kind) && Stride == LdA)
    return IsPlain ? std::pair(M, M) : std::pair(N, N);
  if (isSided(Kind) || Stride == LdC)
    return {isRankUpdate(Kind) ? N : M, N};
  auto [Rows, Columns] = isRankUpdate(Kind) ? std::pair(N, K)
                         : Stride == LdA    ? std::pair(M, K)
                                            : std::pair(K, N);
  return IsPlain ? std::pair(Rows, Columns) : std::pair(Columns, Rows);
}

/// Both truth values, or the one that is known.
static std::vector<bool> casesOf(std::optional<bool> Known) {
  return Known ? std::vector{*Known} : std::vector{false, true};
}

std::vector<Mismatch>
scan::checkStrides(BlasSymbol Symbol, ArrayRef<std::optional<int64_t>> Values) {
  Family Kind = Symbol.routine().Kind;
  bool IsCblas = Symbol.spelling().Convention == Interface::Cblas;
  std::map<Arg, int64_t> Known;
  for (auto [Index, Value] : llvm::enumerate(Values))
    if (std::optional<Arg> Role = roleAt(Symbol, Index); Role && Value)
      Known[*Role] = *Value;

  std::optional<bool> IsRowMajor = false;
  if (IsCblas)
    IsRowMajor =
        Values[0] ? std::optional(*Values[0] == CblasRowMajor) : std::nullopt;

  std::vector<Mismatch> Result;
  for (auto [Index, Value] : llvm::enumerate(Values)) {
    std::optional<Arg> Role = roleAt(Symbol, Index);
    if (!Value || Role < Arg::LdA || Role > Arg::LdC)
      continue;
    std::optional<bool> IsPlain;
    if (auto Flag = Known.find(flagFor(Kind, *Role)); Flag != Known.end())
      IsPlain = IsCblas
                    ? Flag->second == (isSided(Kind) ? CblasLeft : CblasNoTrans)
                    : llvm::toUpper(char(Flag->second)) ==
                          (isSided(Kind) ? 'L' : 'N');

    int64_t Least = INT64_MAX;
    std::string Source;
    for (bool RowMajor : casesOf(IsRowMajor)) {
      for (bool Plain : casesOf(IsPlain)) {
        auto [Rows, Columns] = extentsOf(Kind, *Role, Plain);
        auto Size = Known.find(RowMajor ? Columns : Rows);
        bool Binds = Size != Known.end() && Size->second >= 1;
        if (int64_t Need = Binds ? Size->second : 1; Need < Least) {
          Least = Need;
          Source = Binds ? roleName(Kind, Size->first) + " = " : "";
        }
      }
    }
    if (*Value < Least)
      Result.push_back({Problem::Stride, Index,
                        llvm::formatv("{0} is {1}, but must be at least {2}{3}",
                                      describeArgument(Symbol, Index), *Value,
                                      Source, Least)});
  }
  return Result;
}
