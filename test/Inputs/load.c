// Opens each library among the arguments privately and lazily, calls its
// multiply, and closes it again. With -DKEEP they all stay open.

#include <dlfcn.h>
#include <stdio.h>

int main(int Argc, char **Argv) {
  for (int I = 1; I < Argc; ++I) {
    void *Plugin = dlopen(Argv[I], RTLD_LAZY | RTLD_LOCAL);
    void *Multiply = Plugin ? dlsym(Plugin, "multiply") : NULL;
    if (!Multiply) {
      fprintf(stderr, "%s\n", dlerror());
      return 1;
    }
    ((void (*)(long))Multiply)(8);
#ifndef KEEP
    dlclose(Plugin);
#endif
  }
  return 0;
}
