//===- Packer.cpp - Between a host matrix and pinned memory ---------------===//

#include "Transfer/Packer.h"

#include "Transfer/StreamCopy.h"

#include <cstring>

using namespace accel;

namespace {

/// Consecutive rows of one column of a transfer.
struct ColumnRun {
  /// Where its first row is in the slot, and how long it is, in bytes.
  int64_t Staged;
  int64_t Length;
  /// The bytes of the run that BLAS refers to, and where the first of them is.
  Range Referenced;
  std::byte *Caller;
  /// Where in the run the imaginary part of a Hermitian diagonal is, or -1.
  int64_t Imaginary;
};

} // namespace

template <class Function>
static void forEachRun(const MatrixRef &X, const Transfer &T, Workers &Threads,
                       Function Move) {
  const Shape S = X.Form;
  const int64_t Size = sizeOf(X.Element);
  auto MoveColumn = [&](Range Rows, int64_t Column) {
    Range Used = intersect(Rows, S.rowsOf(Column));
    if (Used.empty())
      Used = {Rows.Begin, Rows.Begin};
    auto Offset = [&](int64_t Row) { return (Row - Rows.Begin) * Size; };
    bool HasImaginary = S.Diagonal == Shape::RealOnly && Rows.contains(Column);
    Move(ColumnRun{(Column - T.Area.Columns.Begin) * T.StagingLd * Size -
                       Offset(T.Area.Rows.Begin),
                   Offset(Rows.End),
                   {Offset(Used.Begin), Offset(Used.End)},
                   X.at(Used.Begin, Column),
                   HasImaginary ? Offset(Column) + Size / 2 : -1});
  };

  int64_t Height = std::min(T.Area.Rows.size(), TaskBytes / Size);
  int64_t Width = TaskBytes / Size / Height;
  int64_t Down = divideCeil(T.Area.Rows.size(), Height);
  Threads.forEach(
      Down * divideCeil(T.Area.Columns.size(), Width), [&](size_t Task) {
        Range Rows = pieceOf(T.Area.Rows, Height, int64_t(Task) % Down);
        Range Columns = pieceOf(T.Area.Columns, Width, int64_t(Task) / Down);
        for (int64_t Column = Columns.Begin; Column < Columns.End; ++Column)
          MoveColumn(Rows, Column);
        finishStreaming();
      });
}

void accel::packBlock(const MatrixRef &X, const Transfer &T, std::byte *Slot,
                      Workers &Threads) {
  forEachRun(X, T, Threads, [&](const ColumnRun &R) {
    std::byte *To = Slot + R.Staged;
    streamCopy(To + R.Referenced.Begin, R.Caller, R.Referenced.size(),
               X.Ld * sizeOf(X.Element));
    // What BLAS ignores becomes zero, which no kernel can turn into NaN.
    if (R.Referenced.size() < R.Length) {
      std::memset(To, 0, R.Referenced.Begin);
      std::memset(To + R.Referenced.End, 0, R.Length - R.Referenced.End);
    }
    if (R.Imaginary >= 0)
      std::memset(To + R.Imaginary, 0, sizeOfReal(X.Element));
  });
}

/// A Hermitian result has a real diagonal.
static void clearImaginary(const MatrixRef &X, const ColumnRun &R) {
  if (R.Imaginary >= 0)
    std::memset(R.Caller + R.Imaginary - R.Referenced.Begin, 0,
                sizeOfReal(X.Element));
}

void accel::unpackBlock(const MatrixRef &X, const Transfer &T,
                        const std::byte *Slot, Workers &Threads) {
  forEachRun(X, T, Threads, [&](const ColumnRun &R) {
    streamCopy(R.Caller, Slot + R.Staged + R.Referenced.Begin,
               R.Referenced.size(), T.StagingLd * sizeOf(X.Element));
    clearImaginary(X, R);
  });
}

/// Sets \p Bytes of \p To to \p Beta times themselves plus \p From. A complex
/// element is a pair of reals, which \p Mixes for a beta that is not real. The
/// next run of \p To is \p Ahead, and is fetched during this one.
template <class Real, bool Mixes>
static void addRun(std::byte *To, const std::byte *From, int64_t Bytes,
                   Scalar Beta, int64_t Ahead) {
  typedef Real Lanes __attribute__((vector_size(16))); // NOLINT(*-use-using)
  const auto Same = Real(Beta.real()), Cross = Real(Beta.imag());
  auto Add = [&](int64_t At, size_t Length) {
    Lanes Old{}, Sum{};
    std::memcpy(&Old, To + At, Length);
    std::memcpy(&Sum, From + At, Length);
    Sum += Same * Old;
    if constexpr (Mixes && sizeof(Real) == 8)
      Sum += Cross * Lanes{-Old[1], Old[0]};
    else if constexpr (Mixes)
      Sum += Cross * Lanes{-Old[1], Old[0], -Old[3], Old[2]};
    std::memcpy(To + At, &Sum, Length);
  };
  constexpr int64_t Line = 64, Lead = 2048, Step = sizeof(Lanes);
  int64_t Done = 0;
  for (; Done + Line <= Bytes; Done += Line) {
    const int64_t Wanted = Done + std::min(Lead, Bytes);
    __builtin_prefetch(To + (Wanted < Bytes ? Wanted : Ahead + Wanted - Bytes));
    __builtin_prefetch(From + Done + Lead);
#pragma GCC unroll 4
    for (int64_t I = 0; I < Line; I += Step)
      Add(Done + I, Step);
  }
  for (; Done < Bytes; Done += Step)
    Add(Done, std::min(Step, Bytes - Done));
}

void accel::addBlock(const MatrixRef &X, Scalar Beta, const Transfer &T,
                     const std::byte *Slot, Workers &Threads) {
  constexpr std::array Ways{addRun<float, false>, addRun<float, true>,
                            addRun<double, false>, addRun<double, true>};
  auto *Add = Ways[2 * isDouble(X.Element) + (Beta.imag() != 0)];
  forEachRun(X, T, Threads, [&](const ColumnRun &R) {
    Add(R.Caller, Slot + R.Staged + R.Referenced.Begin, R.Referenced.size(),
        Beta, X.Ld * sizeOf(X.Element));
    clearImaginary(X, R);
  });
}
