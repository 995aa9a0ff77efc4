// The time that the pinned heap adds to a small malloc and its free. The C
// library's own entry points are the yardstick.

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
void *__libc_malloc(size_t Bytes);
void __libc_free(void *Pointer);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

enum { Rounds = 200, Pairs = 100000 };

static double now(void) {
  struct timespec Time;
  clock_gettime(CLOCK_MONOTONIC, &Time);
  return (double)Time.tv_sec * 1e9 + (double)Time.tv_nsec;
}

static double timePairs(void *(*volatile Allocate)(size_t),
                        void (*volatile Release)(void *)) {
  const double Start = now();
  for (int I = 0; I < Pairs; ++I)
    Release(Allocate(16 + I % 8 * 24));
  return (now() - Start) / Pairs;
}

int main(int Argc, char **Argv) {
  // With a block in use, the heap takes its slower path.
  void *volatile Block = malloc(1 << 24);
  double Direct = 1e9, Caught = 1e9;
  for (int Round = 0; Round < Rounds; ++Round) {
    const double Plain = timePairs(__libc_malloc, __libc_free);
    const double Own = timePairs(malloc, free);
    Direct = Plain < Direct ? Plain : Direct;
    Caught = Own < Caught ? Own : Caught;
  }
  printf("%-28s %7.1f %7.1f %7.1f\n", Argv[Argc - 1], Direct, Caught,
         Caught - Direct);
  free(Block);
}
