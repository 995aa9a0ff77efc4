// Calls BLAS from threads and forked children, in the way that argv[1] names.

#include "blas.h"

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_int Calls, Stop;

static void *callSome(void *Unused) {
  for (int I = 0; I < 25; ++I)
    multiply(10 + I);
  return Unused;
}

static void *callUntilStopped(void *Unused) {
  for (; !Stop; ++Calls)
    multiply(100);
  return Unused;
}

static void runThreads(int Count, size_t StackBytes) {
  pthread_t Threads[16];
  pthread_attr_t Attributes;
  pthread_attr_init(&Attributes);
  pthread_attr_setstacksize(&Attributes, StackBytes);
  for (int I = 0; I < Count; ++I)
    if (pthread_create(&Threads[I], &Attributes, callSome, NULL) != 0)
      abort();
  for (int I = 0; I < Count; ++I)
    pthread_join(Threads[I], NULL);
}

static void callInChild(int Count) {
  if (fork() == 0) {
    while (Count--)
      multiply(20);
    exit(0);
  }
  int Status = 1;
  wait(&Status);
  if (Status != 0)
    abort();
}

static void keepBusy(int Forks) {
  pthread_t Busy;
  pthread_create(&Busy, NULL, callUntilStopped, NULL);
  while (Calls < 2)
    usleep(1000);
  if (Forks == 0)
    exit(0);
  while (Forks--)
    callInChild(2);
  Stop = 1;
  pthread_join(Busy, NULL);
}

int main(int Argc, char **Argv) {
  const char *Mode = Argv[Argc - 1];
  if (strcmp(Mode, "many") == 0)
    runThreads(16, 8 << 20);
  else if (strcmp(Mode, "small") == 0)
    runThreads(1, PTHREAD_STACK_MIN);
  else if (strcmp(Mode, "fork-first") == 0)
    callInChild(1);
  else
    keepBusy(strcmp(Mode, "fork") == 0 ? 20 : 0);
  return 0;
}
