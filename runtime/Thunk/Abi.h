//===- Abi.h - What a thunk and the runtime agree on ----------------------===//
//
// Thunks are linked into users' binaries, which outlive releases. Nothing in
// this file may change. A new contract gets new structures and a new entry
// point, and the runtime keeps serving the old one.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_THUNK_ABI_H
#define ACCEL_THUNK_ABI_H

#define ACCEL_RUNTIME_SONAME "libaccel-rt.so.1"
#define ACCEL_DISPATCH_NAME "accel_dispatch_v1"

// For the assembly. The assertions below tie these to the structures.
#define ACCEL_THUNK_LIMIT 0
#define ACCEL_THUNK_HOST 8
#define ACCEL_THUNK_TRUST 32
#define ACCEL_FRAME_FLOATS 64
#define ACCEL_FRAME_STACK 192
#define ACCEL_FRAME_CALLER 200
#define ACCEL_FRAME_SIZE 208
#define ACCEL_FRAME_RETRY 216
#define ACCEL_FRAME_BYTES 224

#ifndef __ASSEMBLER__

#include <cstddef>
#include <cstdint>

namespace accel::abi {

/// A limit that sends every call straight to the host.
inline constexpr uint64_t NoLimit = UINT64_MAX;

/// The limit when no option is set. No device wins below 128 cubed: two copies
/// and a launch take as long as one core needs for the whole product.
inline constexpr uint64_t DefaultLimit = uint64_t(128) * 128 * 128;

/// The values of Thunk::Trust. Zero or less means that it is not known yet.
inline constexpr int32_t IsBlas = 1, IsNamesake = 2;

#if defined(__x86_64__)
inline constexpr int IntegerRegisters = 6;
#else
#error "the calling convention of this architecture is not described"
#endif

/// The state of one caught symbol in one module. Threads share it, so fields
/// that change are accessed atomically.
struct Thunk {
  /// A call whose size is below this jumps to Host. It starts at zero.
  uint64_t Limit;
  /// The routine that the plain link would have called, or null until the
  /// loader has looked it up.
  void *Host;
  const char *Symbol;
  /// The version of Symbol that the plain link chose, or null.
  const char *Version;
  /// Whether a function with a Fortran routine's name is that routine.
  int32_t Trust;
  /// The runtime's own notes on this thunk. It starts at zero.
  uint32_t Notes;
};

/// The arguments of a call, as the caller left them.
struct alignas(16) Frame {
  uint64_t Integers[8];
  /// The 128-bit floating-point argument registers.
  uint64_t Floats[8][2];
  /// The arguments in memory. They are the caller's, and never written.
  const uint64_t *Stack;
  const void *Caller;
  /// No less than m * n * k, as read from the low 32 bits of each.
  uint64_t Size;
  /// If the entry did not trust the call enough to measure it: the entry.
  void *Retry;
};

static_assert(offsetof(Thunk, Limit) == ACCEL_THUNK_LIMIT &&
              offsetof(Thunk, Host) == ACCEL_THUNK_HOST &&
              offsetof(Thunk, Trust) == ACCEL_THUNK_TRUST &&
              sizeof(Thunk) == 40);
static_assert(offsetof(Frame, Floats) == ACCEL_FRAME_FLOATS &&
              offsetof(Frame, Stack) == ACCEL_FRAME_STACK &&
              offsetof(Frame, Caller) == ACCEL_FRAME_CALLER &&
              offsetof(Frame, Size) == ACCEL_FRAME_SIZE &&
              offsetof(Frame, Retry) == ACCEL_FRAME_RETRY &&
              sizeof(Frame) == ACCEL_FRAME_BYTES);

/// The runtime's entry point. Returns true if the call is complete, and false
/// if the thunk is to pass it on to the host.
using Dispatch = bool(Thunk *, const Frame *);

} // namespace accel::abi

#endif // __ASSEMBLER__
#endif // ACCEL_THUNK_ABI_H
