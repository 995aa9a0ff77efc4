//===- Route.cpp - The slow path of a thunk -------------------------------===//
//
// A thunk's limit starts at zero, so its first call comes here. With no option
// set, a small call only raises the limit; the runtime is not loaded until a
// call is large. From then on the runtime sets the limit.
//
//===----------------------------------------------------------------------===//

#include "Thunk/Thunk.h"

#include <cerrno>

using namespace accel;
using namespace accel::thunk;

/// The runtime, if this call is any of its business.
static abi::Dispatch *runtimeFor(abi::Thunk &T, const abi::Frame &Call) {
  uint64_t Limit = load(T.Limit);
  if (Call.Size < Limit || Limit == abi::NoLimit)
    return nullptr;
  // The runtime has made no notes on a thunk that it has not seen.
  if (Call.Size < abi::DefaultLimit && !load(T.Notes) && !hasOptions()) {
    store(T.Limit, abi::DefaultLimit);
    return nullptr;
  }
  if (abi::Dispatch *Dispatch = findRuntime())
    return Dispatch;
  if (isRuntimeMissing())
    store(T.Limit, abi::NoLimit);
  return nullptr;
}

static bool passesSignatureCheck(abi::Thunk &T, const abi::Frame &Call) {
  int32_t SignatureState = load(T.SignatureState);
  if (SignatureState < abi::IsBlas) {
    SignatureState = checkSignature(Call, SignatureState);
    store(T.SignatureState, SignatureState);
  }
  return SignatureState == abi::IsBlas;
}

/// What an entry would have measured.
static uint64_t sizeOfFortranGemm(const abi::Frame &Call) {
  constexpr int Flags = 2, Sides = 3;
  uint64_t Size = 1;
  for (int I = Flags; I < Flags + Sides; ++I)
    Size *= *__builtin_bit_cast(const uint32_t *, Call.Integers[I]);
  return Size;
}

/// A call site starts with a host that makes the original call, and so leads to
/// the module's thunk. Taking over that thunk's host saves a second size test.
static void inherit(abi::Thunk &Site, abi::Thunk &Parent) {
  store(Site.Small, Parent.Small);
  if (!Parent.Symbol || Site.Where->HasPrivateHost)
    return;
  if (!load(Parent.Host))
    bindHost(Parent, nullptr);
  store(Site.Host, load(Parent.Host));
}

Route __accel_route(abi::Thunk *Entered, const abi::Frame *Call) {
  int CallersErrno = errno;
  if (abi::Thunk *Parent = load(Entered->Parent))
    inherit(*Entered, *Parent);
  abi::Thunk *T =
      load(Entered->Host) ? Entered : bindHost(*Entered, Call->Caller);
  bool IsBlas = !Call->Retry || passesSignatureCheck(*T, *Call);
  bool IsMeasured = IsBlas && (!Call->Retry || T != Entered);
  abi::SmallGemm *Small = load(T->Small);
  // A stand-in's calls of Fortran's routines come here without a size. Whatever
  // a kernel takes is below the default limit.
  if (T != Entered && IsMeasured && Small &&
      load(T->Limit) >= abi::DefaultLimit) {
    errno = CallersErrno;
    if (Small(T, Call))
      return {nullptr, 0};
    if (Call->Retry && sizeOfFortranGemm(*Call) < load(T->Limit))
      return {load(T->Host), 0};
    Small = nullptr;
  }
  abi::Dispatch *Dispatch = IsMeasured ? runtimeFor(*T, *Call) : nullptr;
  if (Dispatch && load(Entered->SignatureState) == abi::IsMatmul &&
      matmulDispatch())
    Dispatch = matmulDispatch();
  errno = CallersErrno;

  if (!IsMeasured)
    return {IsBlas ? Call->Retry : load(T->Host), 0};
  int64_t Result = 0;
  bool IsDone =
      (Dispatch && Dispatch(T, Call, &Result)) || (Small && Small(T, Call));
  return {IsDone ? nullptr : load(T->Host), Result};
}

uint64_t __accel_batch(abi::Thunk *Site, const hooks::Batch *Members) {
  abi::Frame First{};
  for (int I = 0; I < abi::IntegerRegisters; ++I)
    First.Integers[I] = Members->Words[I];
  First.Stack = Members->Words + abi::IntegerRegisters;
  First.Floats[0][0] = Members->Floats[0];
  First.Floats[1][0] = Members->Floats[1];
  if (__builtin_mul_overflow(Members->Count, Members->Volume, &First.Size))
    First.Size = abi::NoLimit;

  int CallersErrno = errno;
  bool IsWanted = runtimeFor(*Site, First) != nullptr;
  errno = CallersErrno;
  return IsWanted ? batchDispatch()(Site, &First, Members) : 0;
}

uint64_t __accel_v1_vouch(abi::Thunk *Site, const abi::Thunk *Previous,
                          uint64_t Ticket, uint32_t Ages) {
  abi::Vouch *Entry = vouchEntry();
  return Entry ? Entry(Site, Previous, Ticket, Ages) : UINT64_MAX;
}
