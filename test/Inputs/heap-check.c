// Usage: heap-check SEED STEPS [THREADS]
//
// A seeded life of arrays, which are allocated in every way, resized, freed,
// mapped again in place and inherited by children, between products and
// factorisations. All values are small integers, so every result is exact, and
// one that is stale or half written ends the program with status 1.

#define _GNU_SOURCE
#include "blas.h"

#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef NO_LAPACK
#define dpotrf_(...) abort()
enum { HasLapack = 0 };
#else
enum { HasLapack = 1 };
void dpotrf_(const char *Uplo, const int *N, double *A, const int *LdA,
             int *Info, size_t UploLength);
#endif

enum { Arrays = 6, Least = 370, MaxOrder = 440, MaxThreads = 8 };

struct Array {
  double *Data;
  size_t Bytes;
  int IsMapped;
};

static _Thread_local uint64_t State;
static _Thread_local int Step;
static int Steps;

static int pick(int Count) {
  State = State * 6364136223846793005U + 1442695040888963407U;
  return (int)((State >> 33) % (unsigned)Count);
}

static void require(int Holds, const char *What) {
  if (Holds)
    return;
  fprintf(stderr, "heap-check: at step %d, %s\n", Step, What);
  _exit(1);
}

static size_t pickBytes(void) {
  return sizeof(double) * MaxOrder * (MaxOrder + pick(3) * pick(1000));
}

static void *mapAt(void *Where, size_t Bytes) {
  return mmap(Where, Bytes, PROT_READ | PROT_WRITE,
              MAP_PRIVATE | MAP_ANONYMOUS | (Where ? MAP_FIXED : 0), -1, 0);
}

static void allocate(struct Array *X) {
  const int How = pick(6);
  void *New = NULL;
  X->Bytes = pickBytes();
  X->IsMapped = How == 0;
  if (How == 0)
    New = mapAt(NULL, X->Bytes);
  else if (How == 1)
    New = calloc(X->Bytes, 1);
  else if (How == 2)
    require(!posix_memalign(&New, 64 << pick(12), X->Bytes), "memory ran out");
  else
    New = malloc(X->Bytes);
  require(New && New != MAP_FAILED, "memory ran out");
  X->Data = New;
  for (size_t I = 0; How == 1 && I < X->Bytes / sizeof(double); ++I)
    require(X->Data[I] == 0, "calloc has left an old value");
}

static void release(struct Array *X) {
  if (X->IsMapped)
    munmap(X->Data, X->Bytes);
  else
    free(X->Data);
}

static void resize(struct Array *X) {
  if (X->IsMapped) {
    mapAt(X->Data, X->Bytes);
    return;
  }
  const size_t Last = MaxOrder * MaxOrder - 1;
  X->Data[0] = X->Data[Last] = Step;
  X->Bytes = pickBytes();
  double *Moved = realloc(X->Data, X->Bytes);
  require(Moved && Moved[0] == Step && Moved[Last] == Step,
          "realloc has lost a value");
  require(malloc_usable_size(Moved) >= X->Bytes, "a block is too small");
  X->Data = Moved;
}

static void fill(double *X, int N) {
  for (int I = 0; I < N * N; ++I)
    X[I] = pick(9) - 4;
}

/// Y += Factor * X * V
static void addProduct(double *Y, double Factor, const double *X,
                       const double *V, int N) {
  for (int J = 0; J < N; ++J)
    for (int I = 0; I < N; ++I)
      Y[I] += Factor * X[J * N + I] * V[J];
}

/// The result is checked by its product with a random vector.
static void multiplyIn(double *A, double *B, double *C) {
  const int N = Least + pick(MaxOrder - Least);
  const double One = 1, Beta = pick(3);
  double V[MaxOrder], BV[MaxOrder] = {0}, Rest[MaxOrder] = {0};
  for (int I = 0; I < N; ++I)
    V[I] = 1 + pick(1000);
  fill(A, N);
  fill(B, N);
  fill(C, N);
  addProduct(BV, 1, B, V, N);
  addProduct(Rest, 1, A, BV, N);
  addProduct(Rest, Beta, C, V, N);
  dgemm_("N", "N", &N, &N, &N, &One, A, &N, B, &N, &Beta, C, &N);
  addProduct(Rest, -1, C, V, N);
  for (int I = 0; I < N; ++I)
    require(Rest[I] == 0, "a product is wrong");
}

/// The factor has 1 on its diagonal, and Below[J] in the rest of column J.
static void factorIn(double *A) {
  const int N = Least + pick(MaxOrder - Least);
  double Below[MaxOrder], Sum = 0;
  for (int J = 0; J < N; ++J) {
    Below[J] = pick(2);
    for (int I = 0; I < N; ++I)
      A[J * N + I] = I < J ? -7 : Sum + (I == J ? 1 : Below[J]);
    Sum += Below[J];
  }
  int Info = -1;
  dpotrf_("L", &N, A, &N, &Info, 1);
  require(Info == 0, "a factorisation has failed");
  for (int J = 0; J < N; ++J)
    for (int I = 0; I < N; ++I)
      require(A[J * N + I] == (I < J ? -7 : (I == J ? 1 : Below[J])),
              "a factor is wrong");
}

/// The child frees and allocates, and computes on the host.
static void forkWith(struct Array *All) {
  const pid_t Child = fork();
  if (Child == 0) {
    release(&All[0]);
    allocate(&All[0]);
    multiplyIn(All[0].Data, All[1].Data, All[2].Data);
    _exit(0);
  }
  int Status = -1;
  require(waitpid(Child, &Status, 0) == Child && Status == 0,
          "a child has failed");
}

static void *live(void *Seed) {
  State = *(uint64_t *)Seed;
  struct Array All[Arrays];
  for (int I = 0; I < Arrays; ++I)
    allocate(&All[I]);
  for (Step = 0; Step < Steps; ++Step) {
    const int What = pick(40), First = pick(Arrays);
    struct Array *X = &All[First];
    if (What < (HasLapack ? 20 : 27)) {
      multiplyIn(X->Data, All[(First + 1) % Arrays].Data,
                 All[(First + 2) % Arrays].Data);
    } else if (What < 27) {
      factorIn(X->Data);
    } else if (What < 35) {
      release(X);
      allocate(X);
    } else if (What < 39) {
      resize(X);
    } else {
      forkWith(All);
    }
  }
  for (int I = 0; I < Arrays; ++I)
    release(&All[I]);
  return NULL;
}

int main(int Argc, char **Argv) {
  require(Argc > 2, "the usage is heap-check SEED STEPS [THREADS]");
  const int Threads = Argc > 3 ? atoi(Argv[3]) : 1;
  require(Threads <= MaxThreads, "there are too many threads");
  Steps = atoi(Argv[2]);
  pthread_t Others[MaxThreads];
  uint64_t Seeds[MaxThreads] = {0};
  for (int I = 0; I < Threads; ++I)
    Seeds[I] = strtoull(Argv[1], NULL, 10) * MaxThreads + I;
  for (int I = 1; I < Threads; ++I)
    require(!pthread_create(&Others[I], NULL, live, &Seeds[I]), "no thread");
  live(Seeds);
  for (int I = 1; I < Threads; ++I)
    pthread_join(Others[I], NULL);
}
