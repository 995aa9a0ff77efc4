//===- Decode.h - From a call's arguments to a Product --------------------===//
//
// This is on the path of every small call, so unlike Entry/Arguments.cpp it is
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

/// Whether \p In, which is \p Rows by \p Columns, shares no element with C.
/// Blocks of one matrix, as LAPACK passes them, interleave without sharing any.
template <Type T>
static bool isApart(const Product<T> &P, const Input &In, bool IsTransposed,
                    int64_t Rows, int64_t Columns) {
  if (IsTransposed)
    std::swap(Rows, Columns);
  const int64_t Across = IsTransposed ? In.Down : In.Across;
  const int64_t Height = Rows * ElementBytes<T>;
  const int64_t HeightOfC = P.M * ElementBytes<T>;
  uint64_t Ahead = uintptr_t(In.Data) - uintptr_t(P.C);
  if (Ahead >= uint64_t(P.N - 1) * P.AcrossC + HeightOfC &&
      -Ahead >= uint64_t(Columns - 1) * Across + Height)
    return true;
  if (Across != P.AcrossC)
    return false;
  int64_t Row = int64_t(Ahead) % Across;
  if (Row < 0)
    Row += Across;
  return Row >= HeightOfC && Row + Height <= Across;
}

/// The worst comes first.
enum class Decoded : uint8_t { Unsuited, MayOverlap, Ready };

/// A call as a product by columns. By rows, C = A * B is C' = B' * A'.
template <Type T, Interface I, class Integer, bool RowMajor> struct Arguments {
  const abi::Frame &Call;

  static consteval Arg asPassed(Arg Role) {
    constexpr std::pair<Arg, Arg> Pairs[] = {{Arg::M, Arg::N},
                                             {Arg::A, Arg::B},
                                             {Arg::LdA, Arg::LdB},
                                             {Arg::TransA, Arg::TransB}};
    for (auto [X, Y] : Pairs)
      if (RowMajor && (Role == X || Role == Y))
        return Role == X ? Y : X;
    return Role;
  }

  template <Arg Role> char *at() const {
    return addressOf<T, I, asPassed(Role)>(Call);
  }

  template <Arg Role> int64_t get() const { return read<Integer>(at<Role>()); }

  template <Arg Ld> uint64_t stride() const {
    return uint64_t(get<Ld>()) * ElementBytes<T>;
  }

  template <Arg Flag> bool is(Op How) const { return isOp<I>(at<Flag>(), How); }

  bool isWorthTaking(bool HasAvx512) const {
    return takes({T, !is<Arg::TransA>(Op::None), !is<Arg::TransB>(Op::None),
                  get<Arg::M>(), get<Arg::N>(), get<Arg::K>(), get<Arg::LdA>(),
                  get<Arg::LdB>(), get<Arg::LdC>()},
                 HasAvx512);
  }

  /// Describes op(\p Matrix), which is \p Rows by \p Columns, and says how it
  /// lies to the \p SpanOfC bytes at \p C. Spans include the gap after the last
  /// column.
  template <bool MustBeCompact, Arg Flag, Arg Matrix, Arg Ld>
  Decoded decodeInput(int64_t Rows, int64_t Columns, Input &To, const char *C,
                      uint64_t SpanOfC) const {
    const int64_t Height = get<Ld>();
    const uint64_t Stride = stride<Ld>();
    if (MustBeCompact && Stride >= CompactStride) [[unlikely]]
      return Decoded::Unsuited;
    const bool Conjugate = is<Flag>(Op::Conjugate);
    if (is<Flag>(Op::None)) [[likely]] {
      To.Down = ElementBytes<T>;
      To.Across = int64_t(Stride);
    } else if (Conjugate || is<Flag>(Op::Transpose)) {
      To.Down = int64_t(Stride);
      To.Across = ElementBytes<T>;
      std::swap(Rows, Columns);
    } else {
      return Decoded::Unsuited;
    }
    if (Height < Rows) [[unlikely]]
      return Decoded::Unsuited;
    if constexpr (isComplex(T))
      To.Conjugate = Conjugate;
    To.Data = at<Matrix>();
    const uint64_t Reach = Columns * Stride - 1;
    if (uintptr_t(To.Data) - uintptr_t(C) + Reach < SpanOfC + Reach)
        [[unlikely]]
      return Decoded::MayOverlap;
    return Decoded::Ready;
  }

  /// Fills in \p P, except for what a real type has no use for. Either the call
  /// is known to be worth taking, or it \p MustBeCompact, and then this stops
  /// at the first doubt.
  template <bool MustBeCompact> Decoded decode(Product<T> &P) const {
    const int64_t M = get<Arg::M>(), N = get<Arg::N>(), K = get<Arg::K>();
    const uint64_t AcrossC = stride<Arg::LdC>();
    if (MustBeCompact && (sidesOf(M, N, K) >= tinySide(T) ||
                          AcrossC >= CompactStride)) [[unlikely]]
      return Decoded::Unsuited;
    // The bytes of such a stride, or of its span, could wrap around.
    if (sizeof(Integer) == 8 &&
        (get<Arg::LdA>() | get<Arg::LdB>() | get<Arg::LdC>()) >> 40)
        [[unlikely]]
      return Decoded::Unsuited;
    if (get<Arg::LdC>() < M) [[unlikely]]
      return Decoded::Unsuited;
    P.M = M;
    P.N = N;
    P.K = K;
    P.AcrossC = int64_t(AcrossC);
    char *C = P.C = at<Arg::C>();
    const Decoded OfA =
        decodeInput<MustBeCompact, Arg::TransA, Arg::A, Arg::LdA>(M, K, P.A, C,
                                                                  N * AcrossC);
    if (MustBeCompact && OfA != Decoded::Ready) [[unlikely]]
      return OfA;
    const Decoded OfB =
        decodeInput<MustBeCompact, Arg::TransB, Arg::B, Arg::LdB>(K, N, P.B, C,
                                                                  N * AcrossC);
    if (MustBeCompact && OfB != Decoded::Ready) [[unlikely]]
      return OfB;
    readScalar(P.Alpha, at<Arg::Alpha>());
    if (P.Alpha.Kind == Factor::Zero) [[unlikely]]
      return Decoded::Unsuited;
    readScalar(P.Beta, at<Arg::Beta>());
    return OfA < OfB ? OfA : OfB;
  }

  bool inputsAreApart(const Product<T> &P) const {
    return isApart(P, P.A, !is<Arg::TransA>(Op::None), P.M, P.K) &&
           isApart(P, P.B, !is<Arg::TransB>(Op::None), P.K, P.N);
  }
};

} // namespace accel::small

#endif // ACCEL_SMALL_DECODE_H
