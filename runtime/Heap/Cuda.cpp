//===- Cuda.cpp - What the pinned heap knows of CUDA ----------------------===//
//
// CUDA refuses to register what is registered already. So when the program, or
// its MPI, registers a block itself, accel's registration of it has to end
// first.
//
//===----------------------------------------------------------------------===//

#include "Heap/Blocks.h"

#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <unistd.h>

using namespace accel;

/// Loading the driver from within malloc would not be safe, so this only looks
/// for files. Failing that, the runtime finds it when it starts a device.
bool heap::hasDriver() {
  if (access("/dev/nvidiactl", F_OK) == 0)
    return true;
  constexpr char Name[] = "/libcuda.so.1";
  char Path[512];
  for (const char *Next = getenv("LD_LIBRARY_PATH"); Next && *Next;) {
    const size_t Length = strcspn(Next, ":;");
    if (Length + sizeof(Name) <= sizeof(Path)) {
      memcpy(mempcpy(Path, Next, Length), Name, sizeof(Name));
      if (access(Path, F_OK) == 0)
        return true;
    }
    Next += Length + (Next[Length] ? 1 : 0);
  }
  return false;
}

/// A plugin's CUDA may be outside the global scope, where only the plugin's own
/// handle finds it.
static void *findBehind(const char *Name, const void *Own, const void *Caller) {
  void *Found = dlsym(RTLD_NEXT, Name);
  Dl_info Info;
  if (!Found && dladdr(Caller, &Info))
    if (void *Plugin = dlopen(Info.dli_fname, RTLD_LAZY | RTLD_NOLOAD)) {
      Found = dlsym(Plugin, Name);
      dlclose(Plugin);
    }
  dlerror();
  return Found == Own ? nullptr : Found;
}

using Register = int(void *Begin, size_t Bytes, unsigned Flags);

static int registerBehind(const char *Name, Register *Own, const void *Caller,
                          void *Begin, size_t Bytes, unsigned Flags) {
  // Both of CUDA's interfaces have this code for "not supported".
  constexpr int NotSupported = 801;
  auto *Real = reinterpret_cast<Register *>(
      findBehind(Name, reinterpret_cast<void *>(Own), Caller));
  heap::surrender(Begin, Bytes);
  return Real ? Real(Begin, Bytes, Flags) : NotSupported;
}

// They are weak, so that a program can still link CUDA's static runtime.
#define ACCEL_REGISTER(Name)                                                   \
  extern "C" [[gnu::weak, gnu::visibility("default")]] int Name(               \
      void *Begin, size_t Bytes, unsigned Flags) {                             \
    return registerBehind(#Name, Name, __builtin_return_address(0), Begin,     \
                          Bytes, Flags);                                       \
  }
// NOLINTBEGIN(readability-identifier-naming)
ACCEL_REGISTER(cuMemHostRegister_v2)
ACCEL_REGISTER(cudaHostRegister)
// NOLINTEND(readability-identifier-naming)
