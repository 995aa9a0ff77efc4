//===- Malloc.cpp - The pinned heap's malloc and its kin ------------------===//
//
// These stand in front of the process's allocator, whichever that is. A large
// request gets a block, and all else is passed on. So is everything if the node
// has no GPU driver, if offload is off, or if a sanitizer has to see each
// allocation.
//
//===----------------------------------------------------------------------===//

#include "Heap/Blocks.h"
#include "Thunk/Thunk.h"
#include "Thunk/Words.h"

#include <cerrno>
#include <cstdlib>
#include <dlfcn.h>
#include <malloc.h>

using namespace accel;
using namespace accel::heap;
using thunk::load;
using thunk::store;

/// Every sanitizer that has an allocator defines this.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] size_t
__sanitizer_get_allocated_size(const void *);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace {

/// The allocator that was there.
struct Allocator {
  void *(*Malloc)(size_t);
  void (*Free)(void *);
  void *(*Calloc)(size_t, size_t);
  void *(*Realloc)(void *, size_t);
  void *(*Memalign)(size_t, size_t);
  void *(*AlignedAlloc)(size_t, size_t);
  int (*PosixMemalign)(void **, size_t, size_t);
  void *(*Valloc)(size_t);
  size_t (*UsableSize)(void *);
};

} // namespace

static Allocator Next;
static bool IsFound, IsFinding;

template <class Function> static void find(Function *&Own, const char *Name) {
  Own = reinterpret_cast<Function *>(dlsym(RTLD_NEXT, Name));
}

/// The first call comes before there is a second thread, since starting one
/// allocates. dlsym may allocate too, and does without if that fails.
[[gnu::cold]] static bool findNext() {
  if (IsFinding)
    return false;
  IsFinding = true;
  find(Next.Malloc, "malloc");
  find(Next.Free, "free");
  find(Next.Calloc, "calloc");
  find(Next.Realloc, "realloc");
  find(Next.Memalign, "memalign");
  find(Next.PosixMemalign, "posix_memalign");
  find(Next.Valloc, "valloc");
  find(Next.UsableSize, "malloc_usable_size");
  store(IsFound, true);
  // glibc has had it since 2.16.
  find(Next.AlignedAlloc, "aligned_alloc");
  if (!Next.AlignedAlloc) {
    Next.AlignedAlloc = Next.Memalign;
    dlerror();
  }
  return true;
}

static bool isReady() {
  return __builtin_expect(load(IsFound), true) || findNext();
}

static bool mayEverServe() {
  const char *Mode = getenv("ACCEL_OFFLOAD");
  return !__sanitizer_get_allocated_size && !(Mode && meansNo(Mode));
}

static bool isServing() {
  enum : uint8_t { Unknown, Yes, No };
  static uint8_t Answer;
  if (load(Answer) == Unknown)
    store(Answer, uint8_t(mayEverServe() && hasDriver() ? Yes : No));
  return load(Answer) == Yes || isAttached();
}

/// Does \p Work, and leaves errno as it was.
template <class Function> static auto quietly(Function Work) {
  const int Errno = errno;
  const auto Result = Work();
  errno = Errno;
  return Result;
}

[[gnu::noinline]] static void *serve(size_t Bytes, size_t Alignment,
                                     bool IsZeroed) {
  if (Alignment == 0 || (Alignment & (Alignment - 1)))
    return nullptr;
  return quietly([&] {
    return isServing() ? allocate(Bytes, Alignment, IsZeroed) : nullptr;
  });
}

/// Allocates from a block or else by \p PassOn. If that fails, it may be for
/// want of what the idle blocks hold.
template <class Function>
static void *obtain(size_t Bytes, size_t Alignment, bool IsZeroed,
                    Function PassOn) {
  if (!isReady())
    return nullptr;
  if (__builtin_expect(Bytes >= LeastBytes, false))
    if (void *Own = serve(Bytes, Alignment, IsZeroed))
      return Own;
  // This is a tail call. LeakSanitizer has to see that the loader is the
  // caller.
  if (!load(Used))
    return PassOn();
  void *Result = PassOn();
  return __builtin_expect(!Result, false) && Bytes && quietly(dropIdle)
             ? PassOn()
             : Result;
}

/// An allocator that does not define malloc_usable_size leaves it to glibc,
/// which knows nothing of that allocator's pointers.
static bool canAskSize() {
  Dl_info OfMalloc, OfSize;
  return dladdr(reinterpret_cast<void *>(Next.Malloc), &OfMalloc) &&
         dladdr(reinterpret_cast<void *>(Next.UsableSize), &OfSize) &&
         OfMalloc.dli_fbase == OfSize.dli_fbase;
}

static void *move(void *Old, size_t OldBytes, void *New, size_t Bytes) {
  if (New) {
    memcpy(New, Old, OldBytes < Bytes ? OldBytes : Bytes);
    free(Old);
  }
  return New;
}

[[gnu::noinline]] static void *reallocateLarge(void *Old, size_t Bytes) {
  if (const size_t Capacity = mayBeBlock(Old) ? capacityOf(Old) : 0) {
    if (Bytes == 0) {
      free(Old);
      return nullptr;
    }
    void *Resized = quietly([&] { return resize(Old, Bytes); });
    return Resized ? Resized : move(Old, Capacity, malloc(Bytes), Bytes);
  }
  static uint8_t KnowsSizes;
  if (Bytes >= LeastBytes && !load(KnowsSizes))
    store(KnowsSizes, uint8_t(canAskSize() ? 1 : 2));
  if (Bytes >= LeastBytes && (!Old || load(KnowsSizes) == 1))
    if (void *New = serve(Bytes, 1, /*IsZeroed=*/false))
      return Old ? move(Old, Next.UsableSize(Old), New, Bytes) : New;
  return Next.Realloc(Old, Bytes);
}

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-*)
extern "C" {

void *malloc(size_t Bytes) noexcept {
  return obtain(Bytes, 1, false, [&] { return Next.Malloc(Bytes); });
}

void *calloc(size_t Count, size_t Size) noexcept {
  size_t Bytes = 0;
  if (__builtin_mul_overflow(Count, Size, &Bytes))
    Bytes = 0;
  return obtain(Bytes, 1, true, [&] { return Next.Calloc(Count, Size); });
}

void *memalign(size_t Alignment, size_t Bytes) noexcept {
  return obtain(Bytes, Alignment, false,
                [&] { return Next.Memalign(Alignment, Bytes); });
}

void *aligned_alloc(size_t Alignment, size_t Bytes) noexcept {
  return obtain(Bytes, Alignment, false,
                [&] { return Next.AlignedAlloc(Alignment, Bytes); });
}

void *valloc(size_t Bytes) noexcept {
  return obtain(Bytes, 1, false, [&] { return Next.Valloc(Bytes); });
}

int posix_memalign(void **Result, size_t Alignment, size_t Bytes) noexcept {
  if (!isReady())
    return ENOMEM;
  if (Bytes >= LeastBytes && Alignment >= sizeof(void *))
    if (void *Own = serve(Bytes, Alignment, false)) {
      *Result = Own;
      return 0;
    }
  return Next.PosixMemalign(Result, Alignment, Bytes);
}

void free(void *Pointer) noexcept {
  if (__builtin_expect(mayBeBlock(Pointer), false) &&
      quietly([&] { return release(Pointer); }))
    return;
  if (isReady())
    Next.Free(Pointer);
}

void *realloc(void *Old, size_t Bytes) noexcept {
  if (!isReady())
    return nullptr;
  return Bytes >= LeastBytes || mayBeBlock(Old) ? reallocateLarge(Old, Bytes)
                                                : Next.Realloc(Old, Bytes);
}

void *reallocarray(void *Old, size_t Count, size_t Size) noexcept {
  size_t Bytes = 0;
  if (!__builtin_mul_overflow(Count, Size, &Bytes))
    return realloc(Old, Bytes);
  errno = ENOMEM;
  return nullptr;
}

size_t malloc_usable_size(void *Pointer) noexcept {
  if (const size_t Capacity = mayBeBlock(Pointer) ? capacityOf(Pointer) : 0)
    return Capacity;
  return isReady() ? Next.UsableSize(Pointer) : 0;
}

const abi::Heap *accel_heap_v1() {
  return mayEverServe() ? &Interface : nullptr;
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-*)
#pragma GCC visibility pop
