//===- Runtime.cpp - The state of the process -----------------------------===//

#include "Entry/Runtime.h"

#include "Policy/Screen.h"
#include "Support/Caller.h"
#include "Support/Message.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>

using namespace accel;

/// Go's runtime ends the process with a system call, and so runs no exit
/// handler. cgo exports this function. A library that is written in Go has it
/// too, but leaves exit to its program.
static bool isGoProgram() {
  CallerState Saved;
  void *Mark = dlsym(RTLD_DEFAULT, "_cgo_topofstack");
  dlerror();
  Dl_info Info;
  link_map *Module = nullptr;
  return Mark &&
         dladdr1(Mark, &Info, reinterpret_cast<void **>(&Module),
                 RTLD_DL_LINKMAP) &&
         !*Module->l_name;
}

static abi::GetHeap *findHeap() {
  CallerState Saved;
  auto *Get =
      reinterpret_cast<abi::GetHeap *>(dlsym(RTLD_DEFAULT, ACCEL_HEAP_NAME));
  dlerror();
  return Get;
}

Runtime::Runtime(ProcessInfo Read, bool SkipsExit)
    : Here(std::move(Read)),
      Counts(Here.Opts, Here.Self, Here.Cores, SkipsExit),
      Policy(Here.Opts,
             Here.Saved ? Here.Saved->Host.on(Here.Cores)
                        : assumedHost(Here.Cores),
             /*Learns=*/!Here.Saved) {}

static std::atomic<Runtime *> Instance;

static Runtime *make(bool SkipsExit, abi::GetHeap *GetHeap) try {
  CallerState Saved;
  const char *const *Environment = getauxval(AT_SECURE) ? nullptr : environ;
  std::vector<DeviceError> Mistakes;
  ProcessInfo Here = ProcessInfo::read(Environment, Mistakes);
  Here.Heap = GetHeap ? GetHeap() : nullptr;
  auto *New = new Runtime(std::move(Here), SkipsExit);
  New->Counts.Stats.HasPinnedHeap = GetHeap != nullptr;
  for (const DeviceError &Mistake : Mistakes)
    warn(Mistake.Cause);
  pthread_atfork(nullptr, nullptr, [] {
    if (Runtime *Own = Instance) {
      Own->Health.afterForkInChild();
      Own->Counts.afterForkInChild();
    }
  });
  return New;
} catch (const std::bad_alloc &) {
  return nullptr;
}

Runtime *Runtime::get() {
  if (Runtime *Made = Instance)
    return Made;
  // These take the loader's lock, which a thread that waits below may hold.
  const bool SkipsExit = isGoProgram();
  abi::GetHeap *GetHeap = findHeap();
  // The lock holds a process's id, so a child that is forked while it is held
  // finds it free. Unlike pthread_once, it allows another try.
  static std::atomic<pid_t> Maker;
  while (Maker.exchange(getpid()) == getpid())
    usleep(100);
  if (!Instance)
    Instance = make(SkipsExit, GetHeap);
  Maker = 0;
  return Instance;
}

uint64_t Runtime::thunkLimit(size_t Routine) const {
  const Options &Opts = Here.Opts;
  if (Counts.wantsSmallCalls(Routine))
    return 0;
  if (Opts.IsAdvising)
    return abi::DefaultLimit;
  const SolverFamily *Solver = familyOf(Routines[Routine].Kind).solver();
  bool MustAgree = Here.Self.MayHavePeers && Solver && Solver->choice();
  // The products inside such a routine have to stay on the host with it.
  if (MustAgree && screen(Routine, Opts) == Reason::Excluded)
    return 0;
  // A rank that has lost its device has yet to say where that makes it differ.
  bool MayDiffer = MustAgree && Devices.isSolverExpected();
  return Health.loss() && !MayDiffer ? abi::NoLimit : sizeLimit(Opts, Routine);
}
