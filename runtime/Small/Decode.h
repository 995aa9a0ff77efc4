//===- Decode.h - From a call's arguments to a Product --------------------===//
//
// This is on the path of every small call, so unlike Core/Arguments.cpp it is
// specialised for the type, the interface and the integer width, and finds each
// argument at compile time. It rejects whatever a BLAS would, so that the host
// gets to report it.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_SMALL_DECODE_H
#define ACCEL_SMALL_DECODE_H

#include "Blas/Symbol.h"
#include "Small/Product.h"
#include "Small/Shapes.h"
#include "Thunk/Abi.h"

#include <utility>

namespace accel::small {

inline constexpr int CblasRowMajor = 101, CblasColumnMajor = 102;
inline constexpr int CblasNoTrans = 111;

enum class Op : uint32_t { None, Transpose, Conjugate };

template <Type T, Interface I>
inline constexpr bool HasScalarsInRegisters =
    I == Interface::Cblas && !isComplex(T);

/// The place of an argument among those that travel as integers.
template <Type T, Interface I> consteval int positionOf(Arg Wanted) {
  int Position = I == Interface::Cblas ? 1 : 0;
  for (Arg Role : signatures::Gemm) {
    if (Role == Wanted)
      break;
    if (!isScalar(Role) || !HasScalarsInRegisters<T, I>)
      ++Position;
  }
  return Position;
}

template <Type T, Interface I, Arg Role>
static const void *slot(const abi::Frame &Call) {
  constexpr int Position = positionOf<T, I>(Role);
  if constexpr (Position < abi::IntegerRegisters)
    return &Call.Integers[Position];
  else
    return &Call.Stack[Position - abi::IntegerRegisters];
}

/// Where the value of an argument is, however it was passed.
template <Type T, Interface I, Arg Role>
static char *addressOf(const abi::Frame &Call) {
  const void *Slot;
  if constexpr (isScalar(Role) && HasScalarsInRegisters<T, I>)
    Slot = &Call.Floats[Role == Arg::Beta][0];
  else
    Slot = slot<T, I, Role>(Call);
  constexpr bool ByValue =
      isScalar(Role)
          ? HasScalarsInRegisters<T, I>
          : I == Interface::Cblas && (isFlag(Role) || isInteger(Role));
  return ByValue ? static_cast<char *>(const_cast<void *>(Slot))
                 : read<char *>(Slot);
}

template <Interface I> static bool isOp(const char *Flag, Op How) {
  if constexpr (I == Interface::Cblas)
    return read<int>(Flag) == CblasNoTrans + int(How);
  return (*Flag & ~0x20) == "NTC"[int(How)];
}

/// Whether an input, whose span meets that of C, has its rows to itself. Blocks
/// of one matrix, as LAPACK passes them, interleave without sharing an element.
template <Type T>
[[gnu::noinline]] static bool hasOtherRows(const Product<T> &P, int64_t Ahead,
                                           int64_t Height, int64_t Across) {
  if (Across != P.AcrossC)
    return false;
  int64_t Row = Ahead % Across;
  if (Row < 0)
    Row += Across;
  return Row >= P.M * ElementBytes<T> && Row + Height <= Across;
}

/// Describes op(\p Matrix), which is \p Rows by \p Columns. It must be valid,
/// and share nothing with C, whose span is \p SpanOfC.
template <Type T, Interface I, class Integer, Arg Matrix>
static bool decodeInput(const abi::Frame &Call, const Product<T> &P,
                        uint64_t SpanOfC, uint64_t Rows, uint64_t Columns,
                        Input &To) {
  constexpr int64_t Size = ElementBytes<T>;
  constexpr bool IsA = Matrix == Arg::A;
  const char *Flag = addressOf<T, I, IsA ? Arg::TransA : Arg::TransB>(Call);
  int64_t Ld = read<Integer>(addressOf<T, I, IsA ? Arg::LdA : Arg::LdB>(Call));
  auto Across = int64_t(uint64_t(Ld) * Size);
  const char *Data = addressOf<T, I, Matrix>(Call);
  if (isOp<I>(Flag, Op::None)) [[likely]] {
    To = {Data, Size, Across, false};
  } else {
    To = {Data, Across, Size, isOp<I>(Flag, Op::Conjugate)};
    if (!To.Conjugate && !isOp<I>(Flag, Op::Transpose))
      return false;
    std::swap(Rows, Columns);
  }
  if (Ld < int64_t(Rows) || crowdsCache(T, /*IsOutput=*/false, Across,
                                        Rows * Size, Columns)) [[unlikely]]
    return false;

  uint64_t Ahead = uintptr_t(Data) - uintptr_t(P.C);
  if (Ahead < SpanOfC || -Ahead < (Columns - 1) * Across + Rows * Size)
      [[unlikely]]
    return hasOtherRows(P, Ahead, Rows * Size, Across);
  return true;
}

/// By rows, C = A * B is by columns C' = B' * A'.
template <Type T, Interface I, class Integer, bool RowMajor>
static bool decodeIn(const abi::Frame &Call, Product<T> &P) {
  constexpr Arg Left = RowMajor ? Arg::B : Arg::A,
                Right = RowMajor ? Arg::A : Arg::B;
  int64_t M = read<Integer>(addressOf<T, I, RowMajor ? Arg::N : Arg::M>(Call));
  int64_t N = read<Integer>(addressOf<T, I, RowMajor ? Arg::M : Arg::N>(Call));
  int64_t K = read<Integer>(addressOf<T, I, Arg::K>(Call));
  bool TransA = !isOp<I>(
      addressOf<T, I, RowMajor ? Arg::TransB : Arg::TransA>(Call), Op::None);
  bool TransB = !isOp<I>(
      addressOf<T, I, RowMajor ? Arg::TransA : Arg::TransB>(Call), Op::None);
  if (!wins(T, TransA, TransB, M, N, K)) [[unlikely]]
    return false;
  P.M = M;
  P.N = N;
  P.K = K;

  P.Alpha = scalarAt<T>(addressOf<T, I, Arg::Alpha>(Call));
  int64_t LdC = read<Integer>(addressOf<T, I, Arg::LdC>(Call));
  if (P.Alpha.Kind == Factor::Zero || LdC < M) [[unlikely]]
    return false;
  P.Beta = scalarAt<T>(addressOf<T, I, Arg::Beta>(Call));
  P.C = addressOf<T, I, Arg::C>(Call);
  P.AcrossC = int64_t(uint64_t(LdC) * ElementBytes<T>);
  if (crowdsCache(T, /*IsOutput=*/true, P.AcrossC, M * ElementBytes<T>, N))
      [[unlikely]]
    return false;

  uint64_t SpanOfC = (uint64_t(LdC) * (N - 1) + M) * ElementBytes<T>;
  return decodeInput<T, I, Integer, Left>(Call, P, SpanOfC, M, K, P.A) &&
         decodeInput<T, I, Integer, Right>(Call, P, SpanOfC, K, N, P.B);
}

/// Fills in \p P, or returns false if the call is the host's.
template <Type T, Interface I, class Integer>
static bool decode(const abi::Frame &Call, Product<T> &P) {
  if constexpr (I == Interface::Cblas) {
    if (int Layout = int(Call.Integers[0]); Layout != CblasColumnMajor)
      return Layout == CblasRowMajor && decodeIn<T, I, Integer, true>(Call, P);
  }
  return decodeIn<T, I, Integer, false>(Call, P);
}

} // namespace accel::small

#endif // ACCEL_SMALL_DECODE_H
