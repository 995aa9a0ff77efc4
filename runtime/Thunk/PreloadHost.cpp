//===- PreloadHost.cpp - The host routine of a preloaded thunk ------------===//
//
// The preloaded library captures every BLAS name in the process, and has to
// work out where each call would have gone.
//
// A definition that was loaded with the program serves every caller, so it
// becomes the thunk's host for good. Otherwise the BLAS came with a plugin, and
// two plugins may have brought two libraries. The shared thunk then stays
// unbound, and each call is served by a stand-in thunk chosen by its return
// address.
//
//===----------------------------------------------------------------------===//

#include "Thunk/Modules.h"
#include "Thunk/Thunk.h"

#include <cstdlib>
#include <dlfcn.h>

using namespace accel;
using namespace accel::thunk;

/// The runtime is installed beside this library, where the loader looks anyway.
const char __accel_runtime_dir[] = "";

namespace {

/// A thunk for one host routine. Stand-ins are never freed.
struct StandIn {
  abi::Thunk Thunk;
  StandIn *Next;
};

struct CallSite {
  const void *Caller;
  const abi::Thunk *Shared;
  abi::Thunk *Serving;
  unsigned long Generation;
};

} // namespace

static StandIn *StandIns;

/// Counts calls of dlclose, after which an address may be another module's.
static unsigned long Generation;

static bool isOurs(const void *Address) {
  Dl_info Theirs, Ours;
  return dladdr(Address, &Theirs) && dladdr(&Generation, &Ours) &&
         Theirs.dli_fbase == Ours.dli_fbase;
}

static int closeLibrary(void *Handle) {
  static decltype(&dlclose) Real;
  if (!load(Real))
    store(Real, reinterpret_cast<decltype(Real)>(dlsym(RTLD_NEXT, "dlclose")));
  return load(Real)(Handle);
}

extern "C" __attribute__((visibility("default"))) int
dlclose(void *Handle) noexcept {
  int Result = closeLibrary(Handle);
  __atomic_fetch_add(&Generation, 1, __ATOMIC_RELEASE);
  return Result;
}

/// Looks in a loaded module and in the libraries that it needs.
static void *lookUpFrom(const char *Module, const char *Symbol) {
  void *Handle = *Module ? dlopen(Module, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (!Handle)
    return nullptr;
  void *Found = dlsym(Handle, Symbol);
  closeLibrary(Handle);
  return Found && !isOurs(Found) ? Found : nullptr;
}

/// A tail call hides the caller. That matters only if plugins' libraries
/// differ.
static void *lookUpAnywhere(const Modules &All, const char *Symbol) {
  void *Found = nullptr;
  for (size_t I = 0; I < All.size(); ++I) {
    void *Next = All.rootOf(I) == I ? lookUpFrom(All.name(I), Symbol) : nullptr;
    if (Found && Next && Next != Found) {
      say({"warning: cannot tell which plugin's BLAS a tail call to ", Symbol,
           " means, so results may be wrong; relink the plugins with accel, "
           "and do not use accel run"});
      break;
    }
    Found = Found ? Found : Next;
  }
  return Found;
}

static void *lookUpForCaller(const Modules &All, const void *Caller,
                             void *Global, const char *Symbol) {
  size_t Root = All.rootOf(All.indexOf(Caller));
  // A library that became global later came too late for this caller.
  if (Global && All.indexOf(Global) < Root)
    return Global;
  if (void *Local = lookUpFrom(All.name(Root), Symbol))
    return Local;
  return Global ? Global : lookUpAnywhere(All, Symbol);
}

/// Only MATMUL's thunks have a version here. Their callers would pass over an
/// older libgfortran, but not over a definition that has no version at all.
static void *lookUpGlobally(const abi::Thunk &T) {
  void *Found = dlsym(RTLD_NEXT, T.Symbol);
  if (!T.Version)
    return Found;
  for (const char *Older : {"GFORTRAN_1.0", "GFORTRAN_7"})
    if (Found && Found == dlvsym(RTLD_NEXT, T.Symbol, Older))
      Found = dlvsym(RTLD_NEXT, T.Symbol, T.Version);
  dlerror();
  return Found;
}

/// Keeps the library that holds \p Host loaded, since a thunk now points in.
static void pin(const void *Host) {
  Dl_info Info;
  if (dladdr(Host, &Info))
    dlopen(Info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

static abi::Thunk *standInFor(const abi::Thunk &Shared, void *Host) {
  StandIn *First = load(StandIns);
  for (StandIn *S = First; S; S = S->Next)
    if (S->Thunk.Host == Host && S->Thunk.Symbol == Shared.Symbol)
      return &S->Thunk;
  auto *New = static_cast<StandIn *>(calloc(1, sizeof(StandIn)));
  if (!New)
    failToBind(Shared);
  New->Thunk.Host = Host;
  New->Thunk.Symbol = Shared.Symbol;
  New->Thunk.Small = Shared.Small;
  New->Next = First;
  pin(Host);
  while (!__atomic_compare_exchange_n(&StandIns, &New->Next, New, false,
                                      __ATOMIC_RELEASE, __ATOMIC_ACQUIRE)) {
  }
  return &New->Thunk;
}

abi::Thunk *thunk::bindHost(abi::Thunk &T, const void *Caller) {
  // Static TLS comes out of every thread's stack, so there are few entries.
  constexpr size_t Sites = 16;
  static thread_local CallSite Cache[Sites];
  auto Hash = reinterpret_cast<uintptr_t>(Caller) * 0x9e3779b97f4a7c15;
  CallSite &Site = Cache[(Hash >> 32) % Sites];
  unsigned long Now = load(Generation);
  if (Site.Caller == Caller && Site.Shared == &T && Site.Generation == Now)
    return Site.Serving;

  Modules All;
  void *Global = lookUpGlobally(T);
  if (Global && All.rootOf(All.indexOf(Global)) == 0) {
    store(T.Host, Global);
    return &T;
  }
  void *Host = lookUpForCaller(All, Caller, Global, T.Symbol);
  if (!Host)
    failToBind(T);
  Site = {Caller, &T, standInFor(T, Host), Now};
  dlerror();
  return Site.Serving;
}
