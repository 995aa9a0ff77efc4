//===- Abi.h - What a thunk and the runtime agree on ----------------------===//
//
// Thunks are linked into users' binaries, which outlive releases. Nothing in
// this file may change. A new contract gets new structures and a new entry
// point, and the runtime keeps serving the old ones.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_THUNK_ABI_H
#define ACCEL_THUNK_ABI_H

#define ACCEL_RUNTIME_SONAME "libaccel-rt.so.1"
#define ACCEL_DISPATCH_NAME "accel_dispatch_v3"
#define ACCEL_DISPATCH_V2_NAME "accel_dispatch_v2"
#define ACCEL_VOUCH_NAME "accel_vouch_v1"
#define ACCEL_DISPATCH_BATCH_NAME "accel_dispatch_batch_v1"
#define ACCEL_COUNT_NAME "accel_count_v1"
#define ACCEL_DISPATCH_MATMUL_NAME "accel_dispatch_matmul_v1"

// For the assembly. The assertions below tie these to the structures.
#define ACCEL_THUNK_LIMIT 0
#define ACCEL_THUNK_HOST 8
#define ACCEL_THUNK_SIGNATURE_STATE 32
#define ACCEL_THUNK_SMALL 40
#define ACCEL_THUNK_SMALL_NOTES 48
#define ACCEL_THUNK_PARENT 56
#define ACCEL_DEFAULT_LIMIT (128 * 128 * 128)
#define ACCEL_FRAME_FLOATS 64
#define ACCEL_FRAME_STACK 192
#define ACCEL_FRAME_CALLER 200
#define ACCEL_FRAME_SIZE 208
#define ACCEL_FRAME_RETRY 216
#define ACCEL_FRAME_BYTES 224
// The Size of a call that has not been measured. LAPACK's families count down
// from it.
#define ACCEL_UNCHECKED_BLAS (-1)
#define ACCEL_IS_MATMUL 3

#ifndef __ASSEMBLER__

#include "Blas/Hooks.h"

namespace accel::abi {

/// A limit that sends every call straight to the host.
inline constexpr uint64_t NoLimit = UINT64_MAX;

/// The limit when no option is set. No device wins below 128 cubed: two copies
/// and a launch take as long as one core needs for the whole product.
inline constexpr uint64_t DefaultLimit = hooks::SmallVolume;

/// The values of Thunk::SignatureState. Zero or less means that it is not known
/// yet.
inline constexpr int32_t IsBlas = 1, IsNameCollision = 2;
/// A thunk for a routine of Blas/Matmul.def has this one from the start.
inline constexpr int32_t IsMatmul = ACCEL_IS_MATMUL;

#if defined(__x86_64__)
inline constexpr int IntegerRegisters = 6;
#elif defined(__aarch64__)
inline constexpr int IntegerRegisters = 8;
#else
#error "the calling convention of this architecture is not described"
#endif

/// The state of one caught symbol in one module. Threads share it, so fields
/// that change are accessed atomically.
struct ThunkV1 {
  /// A call whose size is below this jumps to Host. It starts at zero.
  uint64_t Limit;
  /// The routine that the plain link would have called, or null until the
  /// loader has looked it up.
  void *Host;
  const char *Symbol;
  /// The version of Symbol that the plain link chose, or null.
  const char *Version;
  /// Whether a function with a Fortran routine's name is that routine.
  int32_t SignatureState;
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

  /// Among the integers and addresses.
  uint64_t word(size_t Index) const {
    return Index < IntegerRegisters ? Integers[Index]
                                    : Stack[Index - IntegerRegisters];
  }
};

struct Thunk;

/// One of accel's CPU kernels. Returns true if it has completed the call, and
/// false, having changed nothing, if the call is the host's.
using SmallGemm = bool(Thunk *, const Frame *);

/// Each call site that the pass has rewritten is a thunk too.
struct Thunk : ThunkV1 {
  /// Null unless the module was linked with --accel-small-gemm.
  SmallGemm *Small;
  /// Small's own notes, such as the host's integer width. They start at zero.
  uint32_t SmallNotes;
  /// The runtime's own notes on Where. They start at zero.
  uint32_t SiteNotes;
  /// For a call site, the module's thunk for the same symbol. A parent that has
  /// no Symbol lends only its kernel, and not its host.
  Thunk *Parent;
  /// Null unless this is a call site.
  const hooks::Location *Where;
};

static_assert(offsetof(ThunkV1, Limit) == ACCEL_THUNK_LIMIT &&
              offsetof(ThunkV1, Host) == ACCEL_THUNK_HOST &&
              offsetof(ThunkV1, SignatureState) ==
                  ACCEL_THUNK_SIGNATURE_STATE &&
              sizeof(ThunkV1) == ACCEL_THUNK_SMALL &&
              sizeof(ThunkV1) + 8 == ACCEL_THUNK_SMALL_NOTES &&
              sizeof(ThunkV1) + 16 == ACCEL_THUNK_PARENT &&
              DefaultLimit == ACCEL_DEFAULT_LIMIT);
static_assert(offsetof(ThunkV1, Host) == offsetof(hooks::Site, Host) &&
              offsetof(ThunkV1, Symbol) == offsetof(hooks::Site, Symbol) &&
              offsetof(ThunkV1, Notes) == offsetof(hooks::Site, IsSeen) &&
              sizeof(Thunk) == sizeof(hooks::Site));
static_assert(offsetof(Frame, Floats) == ACCEL_FRAME_FLOATS &&
              offsetof(Frame, Stack) == ACCEL_FRAME_STACK &&
              offsetof(Frame, Caller) == ACCEL_FRAME_CALLER &&
              offsetof(Frame, Size) == ACCEL_FRAME_SIZE &&
              offsetof(Frame, Retry) == ACCEL_FRAME_RETRY &&
              sizeof(Frame) == ACCEL_FRAME_BYTES);

/// The runtime's entry point. Returns true if the call is complete, and false
/// if the thunk is to pass it on to the host. The last argument gets what the
/// routine is to return, if that is not zero. Earlier versions lack it.
using Dispatch = bool(Thunk *, const Frame *, int64_t *);
using DispatchV2 = bool(Thunk *, const Frame *);
using DispatchV1 = bool(ThunkV1 *, const Frame *);

/// The entry point for a thunk whose state is IsMatmul. It returns no value of
/// the routine's. Where it is absent, Dispatch gives the thunk NoLimit.
using DispatchMatmul = Dispatch;

/// Offers a measured call for the report. Returns the host if the call has been
/// counted, and null if it is still to be dispatched. Such a call has at most
/// two floating-point arguments. This changes no errno, and needs no Caller.
using Count = void *(Thunk *, const Frame *);

/// Offers a batch, whose first member has the arguments in the frame. Returns
/// how many members, from the first on, are complete.
using DispatchBatch = uint64_t(Thunk *, const Frame *, const hooks::Batch *);

/// As hooks::VouchName.
using Vouch = uint64_t(Thunk *, const Thunk *, uint64_t, uint32_t);

} // namespace accel::abi

#endif // __ASSEMBLER__
#endif // ACCEL_THUNK_ABI_H
