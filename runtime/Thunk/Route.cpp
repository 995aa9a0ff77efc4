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

static bool earnsTrust(abi::Thunk &T, const abi::Frame &Call) {
  int32_t Trust = load(T.Trust);
  if (Trust < abi::IsBlas) {
    Trust = vet(Call, Trust);
    store(T.Trust, Trust);
  }
  return Trust == abi::IsBlas;
}

void *__accel_route(abi::Thunk *Entered, const abi::Frame *Call) {
  int CallersErrno = errno;
  abi::Thunk *T =
      load(Entered->Host) ? Entered : bindHost(*Entered, Call->Caller);
  void *Next = load(T->Host);
  abi::Dispatch *Dispatch = nullptr;
  if (!Call->Retry || earnsTrust(*T, *Call)) {
    if (Call->Retry && T == Entered)
      Next = Call->Retry;
    else
      Dispatch = runtimeFor(*T, *Call);
  }
  errno = CallersErrno;
  return Dispatch && Dispatch(T, Call) ? nullptr : Next;
}
