//===- PinnedPages.h - Memory that a test program registers with CUDA -----===//

#ifndef ACCEL_PROGRAMS_PINNEDPAGES_H
#define ACCEL_PROGRAMS_PINNEDPAGES_H

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

/// The pages stay registered while this is in scope. Once a device has failed,
/// they are left as they are.
class PinnedPages {
public:
  PinnedPages(void *Begin, size_t Bytes) : Begin(Begin) {
    constexpr unsigned Portable = 1;
    static void *Context;
    if (!Context && call("cuInit", 0U) == 0 &&
        call("cuDevicePrimaryCtxRetain", &Context, 0) == 0)
      call("cuCtxSetCurrent", Context);
    IsPinned =
        Context && call("cuMemHostRegister_v2", Begin, Bytes, Portable) == 0;
  }
  ~PinnedPages() {
    if (IsPinned)
      call("cuMemHostUnregister", Begin);
  }
  PinnedPages(const PinnedPages &) = delete;

private:
  template <class... Types> static int call(const char *Name, Types... Args) {
    static void *const Driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!Driver) {
      std::fprintf(stderr, "%s\n", dlerror());
      std::exit(2);
    }
    return reinterpret_cast<int (*)(Types...)>(dlsym(Driver, Name))(Args...);
  }

  void *const Begin;
  bool IsPinned;
};

#endif // ACCEL_PROGRAMS_PINNEDPAGES_H
