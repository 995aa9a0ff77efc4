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
  noteMissingRuntime();
  store(T.Limit, abi::NoLimit);
  return nullptr;
}

/// Whether the call's arguments may be read as BLAS's.
static bool isBlas(abi::Thunk &T, const abi::Frame &Call) {
  // Only the entry of a bare name comes here without having measured the call.
  if (Call.Size != abi::NoLimit)
    return true;
  abi::Trust Verdict = load(T.Verdict);
  if (Verdict == abi::Trust::Unknown) {
    Verdict = vet(Call);
    store(T.Verdict, Verdict);
  }
  return Verdict == abi::Trust::Blas;
}

void *__accel_route(abi::Thunk *T, const abi::Frame *Call) {
  int CallersErrno = errno;
  if (!load(T->Host))
    T = bindHost(*T, Call->Caller);
  abi::Dispatch *Dispatch = isBlas(*T, *Call) ? runtimeFor(*T, *Call) : nullptr;
  errno = CallersErrno;
  return Dispatch && Dispatch(T, Call) ? nullptr : load(T->Host);
}
