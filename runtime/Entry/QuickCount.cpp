//===- QuickCount.cpp - The short way for a small call under a report -----===//
//
// A thunk asks accel_count_v1 first, which takes the commonest calls in as few
// instructions as it can. The rest of the known kinds, and all that come from
// an earlier release's thunks, are found by serveIfKnown on the way to
// dispatch.
//
// This file is compiled without exceptions, for the reason in Entry.cpp.
//
//===----------------------------------------------------------------------===//

#include "Entry/QuickCount.h"

#include "Entry/CallKey.h"
#include "Entry/Notes.h"

#include <pthread.h>

using namespace accel;
using PerThread = Profiler::PerThread;

namespace {

/// Finds a thread's variables by its thread pointer. That is quicker than the
/// loader's way, which a library that is opened with dlopen would have to use.
struct alignas(32) Shortcut {
  std::atomic<uintptr_t> Owner;
  PerThread *Thread;
  const HostScope::State *Scope;
};

/// What differs from one routine and interface to the next.
struct Variant {
  uint64_t (*Exact)(const abi::Frame &, uint64_t Context);
  uint64_t (*Near)(const abi::Frame &, uint64_t Context);
  void *(*Count)(abi::Thunk &, const abi::Frame &, const Shortcut &);
};

} // namespace

/// A thread whose place is taken does without.
static constinit std::array<Shortcut, 1024> Shortcuts{};

static uintptr_t threadPointer() {
  return std::bit_cast<uintptr_t>(__builtin_thread_pointer());
}

/// Each thread's stack has a guard page, which spreads them evenly.
static Shortcut &shortcutFor(uintptr_t Pointer) {
  return Shortcuts[Pointer / 4096 % Shortcuts.size()];
}

template <class T> static T read(T &Field) {
  return std::atomic_ref(Field).load(std::memory_order_relaxed);
}

/// What besides its arguments decides how a call is counted. An address has 48
/// bits, and a site's number 14.
static uint64_t contextOf(abi::ThunkV1 &T, abi::Thunk *Whole,
                          const HostScope::State &Scope) {
  const uint64_t Site = Whole ? read(Whole->SiteNotes) : 0;
  return term<RoleCount + 2>(std::bit_cast<uint64_t>(read(T.Host)) +
                             ((Site * 4 + Scope.Solvers) << 48));
}

/// The same with what accel_count_v1 leaves alone.
static uint64_t contextOf(abi::ThunkV1 &T, abi::Thunk *Whole) {
  const uint64_t Usual = contextOf(T, Whole, HostScope::current());
  const auto [Members, Shares] = Profiler::Thread.batch();
  const bool HasKernel = Whole && Whole->Small;
  const uint64_t Rare =
      (Members - 1) << 3 | Shares[0] << 2 | Shares[1] << 1 | HasKernel;
  return Usual + term<RoleCount + 3>(Rare);
}

static void add(SmallCalls::Kind &Known, bool IsByKernel, PerThread &Thread) {
  Known.add(IsByKernel);
  Thread.Charged.Routines += Known.mean();
  Thread.EchoesDue = IsByKernel ? 0 : Known.Echoes;
}

/// Returns the host if it has counted the call.
static void *countUntimed(SmallCalls::Kind *Known, abi::Thunk &T,
                          PerThread &Thread) {
  if (!Known || Known->UntilTimed == 1) [[unlikely]]
    return nullptr;
  --Known->UntilTimed;
  add(*Known, /*IsByKernel=*/false, Thread);
  return read(T.Host);
}

/// This is apart so that count needs no frame.
template <class Key>
[[gnu::noinline, gnu::flatten]] static void *
countNear(abi::Thunk &T, const abi::Frame &Frame, PerThread &Thread,
          uint64_t Context) {
  return countUntimed(Thread.Kinds->find(Key::near(Frame, Context)), T, Thread);
}

/// The common case of serveIfKnown.
template <size_t Routine, Interface How>
[[gnu::flatten]] static void *count(abi::Thunk &T, const abi::Frame &Frame,
                                    const Shortcut &Own) {
  using Key = CallKey<Routine, How>;
  if (Own.Scope->mayHide(Routine)) [[unlikely]]
    return nullptr;
  const uint64_t Context = contextOf(T, &T, *Own.Scope);
  SmallCalls::Kind *Known = Own.Thread->Kinds->find(Key::exact(Frame, Context));
  if (!Known && Routines[Routine].Kind == Family::Gemm) [[unlikely]]
    return countNear<Key>(T, Frame, *Own.Thread, Context);
  return countUntimed(Known, T, *Own.Thread);
}

template <size_t Routine, Interface How> static constexpr Variant variantFor() {
  using Key = CallKey<Routine, How>;
  if constexpr (Key::Exists)
    return {Key::exact, Key::near, count<Routine, How>};
  else
    return {nullptr, nullptr,
            [](abi::Thunk &, const abi::Frame &, const Shortcut &) -> void * {
              return nullptr;
            }};
}

static const Variant &variantOf(BlasSymbol Symbol) {
  static constexpr auto All = []<size_t... R>(std::index_sequence<R...>) {
    using enum Interface;
    return std::array{
        std::array{variantFor<R, Fortran>(), variantFor<R, Cblas>(),
                   variantFor<R, Lapacke>(), variantFor<R, LapackeWork>()}...};
  }(std::make_index_sequence<Routines.size()>());
  static constexpr auto Conventions = [] {
    std::array<Interface, Spellings.size()> Each{};
    std::ranges::transform(Spellings, Each.begin(), &Spelling::Convention);
    return Each;
  }();
  return All[Symbol.RoutineIndex][size_t(Conventions[Symbol.SpellingIndex])];
}

static void dropShortcut() {
  uintptr_t Own = threadPointer();
  shortcutFor(Own).Owner.compare_exchange_strong(Own, 0);
}

/// Gives the calling thread a table, and a shortcut if it can have one.
static void enrol(SmallCalls &All) {
  // Unlike a thread_local object's destructor, this one is not run by exit.
  static pthread_key_t AtThreadExit;
  static pthread_once_t Once = PTHREAD_ONCE_INIT;
  static bool HasKey;
  pthread_once(&Once, [] {
    HasKey = !pthread_key_create(&AtThreadExit, [](void *) {
      dropShortcut();
      Profiler::Thread.HasEnded = true;
      std::exchange(Profiler::Thread.Kinds, nullptr)->release();
    });
    // A child's new threads may get the pointers of those that it has lost.
    pthread_atfork(nullptr, nullptr, [] {
      for (Shortcut &Each : Shortcuts)
        if (Each.Owner && Each.Owner != threadPointer())
          Each.Owner = 0;
    });
  });
  PerThread &Thread = Profiler::Thread;
  if (Thread.Kinds || Thread.HasEnded || !HasKey)
    return;
  SmallCalls::Table *Taken = All.takeTable();
  if (!Taken)
    return;
  if (pthread_setspecific(AtThreadExit, Taken) != 0)
    return Taken->release();
  Thread.Kinds = Taken;
  Shortcut &Own = shortcutFor(threadPointer());
  if (uintptr_t Nobody = 0;
      Own.Owner.compare_exchange_strong(Nobody, threadPointer())) {
    Own.Thread = &Thread;
    Own.Scope = &HostScope::current();
  }
}

KindMaker::KindMaker(Runtime &Process, const IncomingCall &In, abi::ThunkV1 &T)
    : Process(Process), In(In) {
  const BlasSymbol Symbol = In.Args.symbol();
  const Variant &Own = variantOf(Symbol);
  if (!Process.Counts.Small.wants(In.Frame.Size) || !Own.Exact)
    return;
  const uint64_t Context = contextOf(T, In.Thunk);
  Exact = Own.Exact(In.Frame, Context);
  // A kernel takes some sizes and not others.
  Near = In.Thunk && In.Thunk->Small ? 0 : Own.Near(In.Frame, Context);
  Before = Profiler::Thread;
}

void KindMaker::finish(const Dispatch &Call) const {
  if (!Exact)
    return;
  // The calls that a routine makes may depend on its operands, unless they are
  // the same call of BLAS in another spelling.
  const PerThread &Thread = Profiler::Thread;
  const uint32_t Echoes = Thread.Echoed - Before.Echoed;
  if (Thread.Entered - Before.Entered != Echoes ||
      Thread.Charged.Routines != Before.Charged.Routines ||
      (Echoes && isLapack(In.Args.symbol().routine().Kind)))
    return;
  const bool IsNear = Near && Thread.Kinds && Thread.Kinds->isCrowded();
  const std::optional<SmallCalls::Destination> To = Call.destination(IsNear);
  if (!To)
    return;
  const int CallersErrno = errno;
  enrol(Process.Counts.Small);
  // A kernel calls the host only to probe it.
  if (Thread.Kinds)
    Process.Counts.Small.remember(
        *Thread.Kinds, IsNear ? Near : Exact, *To,
        Call.outcome() == Reason::SmallKernel ? 0 : Echoes);
  errno = CallersErrno;
}

static int64_t doNothing() { return 0; }

/// Makes a small call of a known kind, and times it. An empty call beforehand
/// shows what the timing itself takes.
[[gnu::noinline]] static int64_t serveTimed(SmallCalls::Kind &Known,
                                            abi::ThunkV1 &T, abi::Thunk *Whole,
                                            const abi::Frame &Frame) {
  Runtime &Process = *Runtime::get();
  const Arguments Args(Notes::of(T).symbol(), Frame);
  const size_t Routine = Args.symbol().RoutineIndex;
  abi::SmallGemm *Kernel = Whole ? Whole->Small : nullptr;
  bool IsByKernel = false;
  int64_t Returned = 0;
  std::array<Clock::time_point, 3> At;
  {
    // A kernel probes the host's integer width, on matrices of its own.
    HostScope Inside(HostScope::Open, Routine,
                     Kernel ? nullptr : Args.identity());
    At[0] = Clock::now();
    Args.forwardTo(reinterpret_cast<void *>(&doNothing));
    At[1] = Clock::now();
    IsByKernel = Kernel && Kernel(Whole, &Frame);
    Returned = IsByKernel ? 0 : Args.forwardTo(read(T.Host));
    At[2] = Clock::now();
  }
  Process.Counts.addTimed(Known, IsByKernel,
                          std::max((At[2] - At[1]) - (At[1] - At[0]), {}),
                          At[2]);
  update(T.Limit, Process.thunkLimit(Routine));
  return Returned;
}

std::optional<bool> accel::serveIfKnown(abi::ThunkV1 &T, abi::Thunk *Whole,
                                        const abi::Frame &Frame,
                                        int64_t *Result) {
  PerThread &Thread = Profiler::Thread;
  const SmallCalls::Table *Kinds = Thread.Kinds;
  if (!Kinds || !Kinds->wants(Frame.Size))
    return std::nullopt;
  if (Thread.EchoesDue) {
    --Thread.EchoesDue;
    return false;
  }
  const Notes Noted = Notes::of(T);
  if (!Noted.Seen || HostScope::current().mayHide(Noted.Routine))
    return std::nullopt;
  const Variant &Own = variantOf(Noted.symbol());
  if (!Own.Exact)
    return std::nullopt;
  const uint64_t Context = contextOf(T, Whole);
  SmallCalls::Kind *Known = Kinds->find(Own.Exact(Frame, Context));
  if (!Known)
    Known = Kinds->find(Own.Near(Frame, Context));
  if (!Known)
    return std::nullopt;

  Thread.MembersDue -= Thread.MembersDue ? 1 : 0;
  abi::SmallGemm *Kernel = Whole ? Whole->Small : nullptr;
  const bool MayProbe = Kernel && !read(Whole->SmallNotes);
  if (Known->UntilTimed == 1 || MayProbe) {
    const int64_t Returned = serveTimed(*Known, T, Whole, Frame);
    if (Result)
      *Result = Returned;
    return true;
  }
  --Known->UntilTimed;
  const bool IsByKernel = Kernel && Kernel(Whole, &Frame);
  add(*Known, IsByKernel, Thread);
  return IsByKernel;
}

extern "C" __attribute__((visibility("default"))) abi::Count accel_count_v1;

void *accel_count_v1(abi::Thunk *T, const abi::Frame *Frame) {
  const Shortcut &Own = shortcutFor(threadPointer());
  const Notes Noted = Notes::of(*T);
  if (Own.Owner.load(std::memory_order_relaxed) != threadPointer() ||
      !Noted.Seen || T->Small || !Own.Thread->Kinds->wants(Frame->Size) ||
      Own.Thread->MembersDue) [[unlikely]]
    return nullptr;
  if (Own.Thread->EchoesDue) [[unlikely]] {
    --Own.Thread->EchoesDue;
    return read(T->Host);
  }
  return variantOf(Noted.symbol()).Count(*T, *Frame, Own);
}
