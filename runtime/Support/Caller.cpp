//===- Caller.cpp - Shielding the calling thread from vendors' code -------===//

#include "Support/Caller.h"

#include <cstdint>
#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

using namespace accel;

constexpr size_t NeededBytes = 1 << 20;
constexpr size_t SpareBytes = 8 << 20;
constexpr size_t GuardBytes = 64 << 10;

BlockedSignals::BlockedSignals() {
  sigset_t Blocked;
  sigfillset(&Blocked);
  sigdelset(&Blocked, SIGSEGV);
  sigdelset(&Blocked, SIGBUS);
  pthread_sigmask(SIG_SETMASK, &Blocked, &Before);
}

BlockedSignals::~BlockedSignals() {
  pthread_sigmask(SIG_SETMASK, &Before, nullptr);
}

bool accel::roundsToNearest() {
#ifdef __SSE2__
  // fegetround reads the x87's mode, and a program may have set only this one.
  return _MM_GET_ROUNDING_MODE() == _MM_ROUND_NEAREST;
#else
  return std::fegetround() == FE_TONEAREST;
#endif
}

static bool hasAmpleStack() {
  // For the main thread, glibc reads /proc to answer, so it is asked once.
  static thread_local void *Bottom;
  static thread_local size_t Size;
  pthread_attr_t Attributes;
  if (!Size && pthread_getattr_np(pthread_self(), &Attributes) == 0) {
    pthread_attr_getstack(&Attributes, &Bottom, &Size);
    pthread_attr_destroy(&Attributes);
  }
  // A coroutine's stack is elsewhere, and of unknown size.
  uintptr_t Left = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) -
                   reinterpret_cast<uintptr_t>(Bottom);
  return Left >= NeededBytes && Left <= Size;
}

bool accel::runWithAmpleStack(const std::function<void()> &Work) {
  if (hasAmpleStack()) {
    Work();
    return true;
  }

  // The two contexts are large, so they live above the new stack.
  struct Spare {
    char Guard[GuardBytes];
    char Stack[SpareBytes];
    ucontext_t Caller;
    ucontext_t Callee;
  };
  void *Memory = mmap(nullptr, sizeof(Spare), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (Memory == MAP_FAILED)
    return false;
  auto *S = static_cast<Spare *>(Memory);
  mprotect(S->Guard, GuardBytes, PROT_NONE);

  static thread_local const std::function<void()> *Pending;
  Pending = &Work;
  getcontext(&S->Callee);
  S->Callee.uc_stack = {
      .ss_sp = S->Stack, .ss_flags = 0, .ss_size = SpareBytes};
  S->Callee.uc_link = &S->Caller;
  makecontext(&S->Callee, +[] { (*Pending)(); }, 0);
  bool Ran = swapcontext(&S->Caller, &S->Callee) == 0;
  Pending = nullptr;
  munmap(Memory, sizeof(Spare));
  return Ran;
}

void accel::needAmpleStack(const std::function<void()> &Work) {
  bool IsDone = false;
  runWithAmpleStack([&] {
    try {
      Work();
      IsDone = true;
    } catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch)
    }
  });
  if (!IsDone)
    throw std::bad_alloc();
}
