//===- HostRoutine.cpp - Calling the BLAS that a thunk stands in for ------===//

#include "Core/HostRoutine.h"

using namespace accel;

namespace {

struct HostCall {
  /// Null stands for any.
  const void *Output;
  uintptr_t Depth;
  uint8_t Routine;
};

} // namespace

/// The innermost host call that the runtime is making on this thread.
static thread_local HostCall Current;

static uintptr_t stackDepth() {
  return reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
}

template <class Function>
static void asCurrent(const Arguments &Args, const void *Output, Function Run) {
  HostCall Outer = Current;
  Current = {Output, stackDepth(), Args.symbol().RoutineIndex};
  Run();
  Current = Outer;
}

bool HostRoutine::isReentry() const {
  // R's and Octave's xerbla do not return, which leaves Current behind. A true
  // re-entry is deeper in the stack by more than a thunk's frame.
  return (Current.Output == Args.output() || !Current.Output) &&
         Current.Routine == Args.symbol().RoutineIndex &&
         stackDepth() + sizeof(abi::Frame) < Current.Depth;
}

void HostRoutine::forward() const {
  asCurrent(Args, Args.output(), [&] { Args.forwardTo(Address); });
}

bool HostRoutine::offer(abi::SmallGemm &Kernel, abi::Thunk &T,
                        const abi::Frame &Frame) const {
  // A kernel probes the host's integer width, on matrices of its own.
  bool IsTaken = false;
  asCurrent(Args, nullptr, [&] { IsTaken = Kernel(&T, &Frame); });
  return IsTaken;
}

void HostRoutine::operator()(const Call &C) const {
  asCurrent(Args, C.Matrices[OpC].Data, [&] { Args.callLike(Address, C); });
}
