//===- Entry.cpp - The runtime's one exported function --------------------===//

#include "Dispatch/Runtime.h"

#include <bit>

using namespace accel;

namespace {

/// What the runtime keeps in abi::Thunk::Notes. It keeps no pointer to a thunk,
/// whose module may be unloaded.
struct Notes {
  BlasSymbol Symbol;
  uint8_t IntegerBits;
  bool Seen;
};

} // namespace

/// Thunks are shared between threads, so a field is written only to change it.
template <class T> static void update(T &Field, T Value) {
  std::atomic_ref Shared(Field);
  if (Shared.load(std::memory_order_relaxed) != Value)
    Shared.store(Value, std::memory_order_release);
}

extern "C"
    __attribute__((visibility("default"))) abi::Dispatch accel_dispatch_v1;

bool accel_dispatch_v1(abi::Thunk *T, const abi::Frame *Frame) {
  auto Known = std::bit_cast<Notes>(std::atomic_ref(T->Notes).load());
  if (!Known.Seen) {
    std::optional<BlasSymbol> Symbol = parseBlasSymbol(T->Symbol);
    if (!Symbol) { // The thunk is from a later release.
      update(T->Limit, abi::NoLimit);
      return false;
    }
    Known = {*Symbol, Symbol->spelling().IntegerBits, true};
    update(T->Notes, std::bit_cast<uint32_t>(Known));
  }

  Runtime &Process = Runtime::get();
  Arguments Args(Known.Symbol, *Frame);
  HostRoutine Host(std::atomic_ref(T->Host).load(), Args);
  bool IsNew = !Host.isReentry();
  unsigned IntegerBits = Known.IntegerBits;
  if (IsNew)
    Process.serve(Host, IntegerBits);

  if (IntegerBits != Known.IntegerBits) {
    Known.IntegerBits = uint8_t(IntegerBits);
    update(T->Notes, std::bit_cast<uint32_t>(Known));
  }
  update(T->Limit, Process.thunkLimit(Known.Symbol.RoutineIndex));
  return IsNew;
}
