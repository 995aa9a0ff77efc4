//===- Entry.cpp - Where a thunk offers a small GEMM ----------------------===//
//
// This file is compiled once for each element type, for the baseline CPU. A
// thunk's first call finds the host's integer width and the CPU's instruction
// set, and notes both in the thunk. Threads that race to do so each find the
// same answer, so none waits, and which calls the kernels take does not depend
// on timing.
//
//===----------------------------------------------------------------------===//

#include "Small/Cpu.h"
#include "Small/Decode.h"
#include "Thunk/ProbePages.h"

#include <cerrno>

using namespace accel;
using namespace accel::small;

constexpr Type T = Type::ACCEL_SMALL_TYPE;

namespace {

/// The bits of Thunk::SmallNotes.
enum Note : uint32_t { Narrow = 1, Wide = 2, HasAvx512 = 4, Declined = 8 };

/// Its other bits make a 32-bit sum with a call's volume overflow if that is
/// over \p Volume, so that the thunk need not offer the call.
constexpr uint32_t noteOfLimit(int64_t Volume) {
  return -uint32_t(Volume + 16);
}

} // namespace

template <> void small::multiply<T, Basic>(const Product<T> &);
template <> void small::multiply<T, Best>(const Product<T> &);

/// Makes the call that probe::integerBits asks for.
template <Interface I>
static void clearWith(void *Host, const void *Input, void *Output) {
  const int64_t Side = probe::Side, Stride = probe::OutputStride;
  const RealOf<T> Zero[2] = {};
  auto Call = [Host](auto... Arguments) {
    reinterpret_cast<void (*)(decltype(Arguments)...)>(Host)(Arguments...);
  };
  auto CallCblas = [&](auto Scalar) {
    const int64_t Layout = CblasColumnMajor, Flag = CblasNoTrans;
    Call(Layout, Flag, Flag, Side, Side, Side, Scalar, Input, Side, Input, Side,
         Scalar, Output, Stride);
  };
  if constexpr (I == Interface::Fortran)
    Call("N", "N", &Side, &Side, &Side, Zero, Input, &Side, Input, &Side, Zero,
         Output, &Stride, size_t(1), size_t(1));
  else if constexpr (isComplex(T))
    CallCblas(Zero);
  else
    CallCblas(Zero[0]);
}

template <Interface I> static uint32_t learnNotes(void *Host) {
  CpuFeatures Cpu = cpuFeatures();
  if (!Cpu.HasBasic)
    return noteOfLimit(0) | Declined;
  int CallersErrno = errno;
  unsigned Bits =
      probe::integerBits(ElementBytes<T>, [Host](void *Input, void *Output) {
        clearWith<I>(Host, Input, Output);
      });
  errno = CallersErrno;
  if (!Bits)
    return noteOfLimit(0) | Declined;
  return noteOfLimit(maxVolume(T)) | (Bits == 32 ? Narrow : Wide) |
         (Cpu.HasAvx512 ? uint32_t(HasAvx512) : 0);
}

/// Applies the whole rule.
template <Isa Set, class Call>
[[gnu::flatten, gnu::noinline]] static bool runIfWorthIt(Call Given) {
  if (!Given.isWorthTaking(Set == Isa::Avx512))
    return false;
  Product<T> P;
  const Decoded Result = Given.template decode<false>(P);
  if (Result != Decoded::Ready) [[unlikely]]
    if (Result == Decoded::Unsuited || !Given.inputsAreApart(P))
      return false;
  multiply<T, Set>(P);
  return true;
}

/// The calls whose entry weighs the most are tried first, in few registers.
template <Isa Set, class Call>
[[gnu::flatten, gnu::noinline]] static bool run(Call Given) {
  {
    Product<T> P;
    if (Given.template decode<true>(P) == Decoded::Ready) [[likely]] {
      multiply<T, Set>(P);
      return true;
    }
  }
  return runIfWorthIt<Set>(Given);
}

template <Interface I, class Integer, Isa Set>
[[gnu::always_inline]] static inline bool offerTo(const abi::Frame &Call) {
  if constexpr (I == Interface::Cblas) {
    if (int Layout = int(Call.Integers[0]); Layout != CblasColumnMajor)
      return Layout == CblasRowMajor &&
             run<Set>(Arguments<T, I, Integer, true>{Call});
  }
  return run<Set>(Arguments<T, I, Integer, false>{Call});
}

template <Interface I, class Integer>
[[gnu::always_inline]] static inline bool offerAs(uint32_t Notes,
                                                  const abi::Frame &Call) {
  if (Best != Basic && (Notes & HasAvx512))
    return offerTo<I, Integer, Best>(Call);
  return offerTo<I, Integer, Basic>(Call);
}

template <Interface I>
[[gnu::always_inline]] static inline bool offer(abi::Thunk &,
                                                const abi::Frame &);

template <Interface I>
[[gnu::cold, gnu::noinline]] static bool offerFirst(abi::Thunk &Thunk,
                                                    const abi::Frame &Call) {
  // A host may pass the probe's own call on to a thunk, even to this one.
  if (scalarAt<T>(addressOf<T, I, Arg::Alpha>(Call)).Kind == Factor::Zero)
    return false;
  void *Host = __atomic_load_n(&Thunk.Host, __ATOMIC_ACQUIRE);
  __atomic_store_n(&Thunk.SmallNotes, learnNotes<I>(Host), __ATOMIC_RELAXED);
  return offer<I>(Thunk, Call);
}

template <Interface I>
static inline bool offer(abi::Thunk &Thunk, const abi::Frame &Call) {
  uint32_t Notes = __atomic_load_n(&Thunk.SmallNotes, __ATOMIC_RELAXED);
  if (Notes & Narrow) [[likely]]
    return offerAs<I, int32_t>(Notes, Call);
  if (Notes & Wide)
    return offerAs<I, int64_t>(Notes, Call);
  return !Notes && offerFirst<I>(Thunk, Call);
}

// The build gives these their names, such as __accel_small_dgemm_Fortran.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
#pragma GCC visibility push(hidden)
extern "C" abi::SmallGemm ACCEL_SMALL_FORTRAN, ACCEL_SMALL_CBLAS;
#pragma GCC visibility pop

bool ACCEL_SMALL_FORTRAN(abi::Thunk *Thunk, const abi::Frame *Call) {
  return offer<Interface::Fortran>(*Thunk, *Call);
}

bool ACCEL_SMALL_CBLAS(abi::Thunk *Thunk, const abi::Frame *Call) {
  return offer<Interface::Cblas>(*Thunk, *Call);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
