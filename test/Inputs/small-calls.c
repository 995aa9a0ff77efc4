// Usage: small-calls SCENE
//
// Calls at the edges of what the small kernels take. Every operand is a block
// of ones, so each element of a product is k.

#include "blas.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { Room = 1 << 17, Threads = 8 };
static double Ones[Room], Out[Room];

static void require(int Holds, const char *What) {
  if (!Holds) {
    printf("wrong: %s\n", What);
    exit(1);
  }
}

static void gemm(const char *Flags, int M, int N, int K, double Alpha,
                 const double *A, int LdA, const double *B, int LdB, double *C,
                 int LdC) {
  double Beta = 0;
  GEMM(Flags, Flags + 1, &M, &N, &K, &Alpha, A, &LdA, B, &LdB, &Beta, C, &LdC);
}

static void product(const char *Flags, int M, int N, int K, int Ld, double *C) {
  gemm(Flags, M, N, K, 1, Ones, Ld, Ones, Ld, C, Ld);
  require(C[0] == K && C[(N - 1) * Ld + M - 1] == K, "the product");
}

static void one(void) {
  errno = EDOM;
  product("NN", 3, 4, 5, 5, Out);
  require(errno == EDOM, "errno");
}

void xerbla_(const char *Name, const int *Argument) {
  printf("%.5s %d\n", Name, *Argument);
}

/// A routine that is first called with invalid flags may be a namesake.
static void invalid(void) {
  product("NN", 1, 1, 1, 1, Out + 100);
  gemm("XN", 2, 3, 4, 1, Ones, 4, Ones, 4, Out, 4);
  gemm("NR", 2, 3, 4, 1, Ones, 4, Ones, 4, Out, 4);
  gemm("NN", -1, 3, 4, 1, Ones, 4, Ones, 4, Out, 4);
  gemm("NN", 2, -1, 4, 1, Ones, 4, Ones, 4, Out, 4);
  gemm("NN", 2, 3, -1, 1, Ones, 4, Ones, 4, Out, 4);
  gemm("NN", 2, 3, 4, 1, Ones, 1, Ones, 4, Out, 4);
  gemm("TN", 2, 3, 4, 1, Ones, 3, Ones, 4, Out, 4);
  gemm("NN", 2, 3, 4, 1, Ones, 4, Ones, 3, Out, 4);
  gemm("NT", 2, 3, 4, 1, Ones, 4, Ones, 2, Out, 4);
  gemm("NN", 2, 3, 4, 1, Ones, 4, Ones, 4, Out, 1);
  gemm("NN", 2, 3, 4, 1, Ones, 4, Ones, 4, Out, -4);
  require(Out[0] == 0, "C was written");
}

static void invalidCblas(void) {
  cblas_dgemm(100, 111, 111, 2, 3, 4, 1, Ones, 4, Ones, 4, 0, Out, 4);
  cblas_dgemm(102, 110, 111, 2, 3, 4, 1, Ones, 4, Ones, 4, 0, Out, 4);
  cblas_dgemm(101, 111, 111, 2, 3, 4, 1, Ones, 3, Ones, 4, 0, Out, 4);
  cblas_dgemm(101, 111, 111, 2, 3, 4, 1, Ones, 4, Ones, 4, 0, Out, 2);
  require(Out[0] == 0, "C was written");
}

static void trivial(void) {
  one();
  gemm("NN", 2, 2, 2, 0, NULL, 2, NULL, 2, Out, 2);
  gemm("NN", 0, 2, 2, 1, NULL, 2, NULL, 2, NULL, 2);
  gemm("NN", 2, 0, 2, 1, NULL, 2, NULL, 2, NULL, 2);
  gemm("NN", 2, 2, 0, 1, NULL, 2, NULL, 2, Out, 2);
}

static void losing(void) {
  product("NN", 64, 64, 65, 65, Out);
  product("NN", 1025, 1, 1, 1025, Out);
  product("NN", 20, 20, 20, 512, Out);
}

static void largest(void) {
  product("NN", 64, 64, 64, 64, Out);
  product("TN", 100, 10, 72, 100, Out);
  product("NT", 1024, 4, 4, 1024, Out);
}

/// A host that has AVX-512 is faster on these.
static void narrow(void) {
  product("TN", 2, 4, 300, 301, Out);
  product("NT", 8, 40, 3, 41, Out);
}

/// The stride crowds the cache, but there is too little work for it to matter.
static void brief(void) {
  product("NN", 2, 32, 3, 512, Out);
  product("TN", 3, 32, 2, 512, Out);
}

/// Blocks of one matrix, with 4 rows and the stride 12.
static void blocks(void) {
  gemm("NN", 4, 4, 4, 1, Ones, 12, Ones + 8, 12, Ones + 4, 12);
  gemm("NN", 4, 4, 4, 1, Ones + 12, 12, Ones + 20, 12, Ones + 4, 12);
  require(Ones[4] == 4 && Ones[3] == 1 && Ones[8] == 1, "the blocks");
}

static void overlapping(void) {
  gemm("NN", 4, 4, 4, 1, Out, 12, Ones, 12, Out, 12);
  gemm("NN", 4, 4, 4, 1, Out + 1, 12, Ones, 12, Out + 4, 12);
  gemm("NN", 4, 4, 4, 1, Ones, 12, Out + 7, 12, Out + 4, 12);
  gemm("NN", 4, 4, 4, 1, Ones, 12, Out + 9, 12, Out, 12);
  gemm("NN", 4, 4, 4, 1, Out + 4, 8, Ones, 12, Out, 12);
}

static pthread_barrier_t Start;

static void *work(void *C) {
  pthread_barrier_wait(&Start);
  for (int I = 0; I < 100; ++I)
    product("TN", 13, 9, 1 + I % 13, 13, C);
  return NULL;
}

static void threads(void) {
  pthread_t Workers[Threads];
  pthread_barrier_init(&Start, NULL, Threads);
  for (int I = 0; I < Threads; ++I)
    pthread_create(&Workers[I], NULL, work, Out + I * 200);
  for (int I = 0; I < Threads; ++I)
    pthread_join(Workers[I], NULL);
}

static void deepest(void) {
  product("TT", 24, 4, 100, 100, Out);
  product("TN", 60, 2, 10, 100, Out);
  product("TN", 32, 30, 100, 100, Out);
  product("NN", 9, 60, 100, 100, Out);
}

/// The first call is made on the usual stack, since it may load the runtime.
static void smallStack(void) {
  enum { Guard = 1 << 16, Bytes = 16 << 10 };
  deepest();
  char *Stack =
      mmap(NULL, Guard + Bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(!mprotect(Stack + Guard, Bytes, PROT_READ | PROT_WRITE), "the stack");
  ucontext_t Caller, Callee;
  getcontext(&Callee);
  Callee.uc_stack = (stack_t){.ss_sp = Stack + Guard, .ss_size = Bytes};
  Callee.uc_link = &Caller;
  makecontext(&Callee, deepest, 0);
  swapcontext(&Caller, &Callee);
}

int main(int Argc, char **Argv) {
  static const struct {
    const char *Name;
    void (*Play)(void);
  } Scenes[] = {{"one", one},
                {"invalid", invalid},
                {"invalid-cblas", invalidCblas},
                {"trivial", trivial},
                {"losing", losing},
                {"largest", largest},
                {"narrow", narrow},
                {"brief", brief},
                {"blocks", blocks},
                {"overlapping", overlapping},
                {"threads", threads},
                {"stack", smallStack}};
  for (int I = 0; I < Room; ++I)
    Ones[I] = 1;
  for (size_t I = 0; I < sizeof(Scenes) / sizeof(*Scenes); ++I)
    if (!strcmp(Argv[Argc - 1], Scenes[I].Name)) {
      Scenes[I].Play();
      return 0;
    }
  return 2;
}
