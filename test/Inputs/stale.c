// Mixes calls on overlapping blocks of one array with every way of changing
// that array, and compares each result with a plain loop's. The argument is a
// seed. Values are small integers, so the comparison is exact.

#include <cblas.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#undef I // Some cblas.h bring in complex.h.

enum { Ld = 420, Columns = 96, Count = Ld * Columns, Bytes = Count * 8 + 4096 };

static double *Array, Wanted[Count];
static char *Pages;

static int below(int Bound) { return (int)(random() % Bound); }

/// Shared, so that another process can write it, and at the address that it
/// had.
static void allocate(int Offset) {
  Pages = mmap(Pages, Bytes, PROT_READ | PROT_WRITE,
               MAP_SHARED | MAP_ANONYMOUS | (Pages ? MAP_FIXED : 0), -1, 0);
  Array = (double *)Pages + Offset;
}

static void *editOne(void *Index) {
  double *At = Array + *(int *)Index;
  *At = *At > 0 ? *At - 1 : *At + 1;
  return NULL;
}

static void change(int Offset) {
  int Index = below(Count), Pipe[2];
  pthread_t Thread;
  switch (below(6)) {
  case 0:
    editOne(&Index);
    break;
  case 1:
    pthread_create(&Thread, NULL, editOne, &Index);
    pthread_join(Thread, NULL);
    break;
  case 2:
    if (fork() == 0)
      editOne(&Index), _exit(0);
    wait(NULL);
    break;
  case 3:
    if (pipe(Pipe) || write(Pipe[1], Array + below(Count), 8) != 8 ||
        read(Pipe[0], Array + Index, 8) != 8)
      abort();
    close(Pipe[0]), close(Pipe[1]);
    break;
  case 4: // Freed, and allocated again with nearly the same contents.
    memcpy(Wanted, Array, sizeof(Wanted));
    munmap(Pages, Bytes);
    allocate(Offset);
    memcpy(Array, Wanted, sizeof(Wanted));
    editOne(&Index);
    break;
  default:
    break;
  }
}

/// C is in one third of the columns, and the inputs are anywhere in the others.
static void multiply(void) {
  int IsRankUpdate = below(4) == 0, Third = Columns / 3, Own = below(3);
  int M = below(3) ? Ld - below(Ld - Third) : Ld, N = 1 + below(Third),
      K = 1 + below(Third);
  if (IsRankUpdate)
    M = N, K = Ld - below(200);
  int C = Own * Third * Ld + below(Ld - M + 1), Beta = below(2);
  int A = (Own + 1) % 3 * Third * Ld + below(Ld - (IsRankUpdate ? K : M) + 1);
  int B = (Own + 1 + below(2)) % 3 * Third * Ld + below(Ld - Third);

  memcpy(Wanted, Array, sizeof(Wanted));
  for (int J = 0; J < N; ++J) {
    for (int I = IsRankUpdate ? J : 0; I < M; ++I) {
      double Sum = Beta * Array[C + J * Ld + I];
      for (int L = 0; L < K; ++L)
        Sum += IsRankUpdate ? Array[A + I * Ld + L] * Array[A + J * Ld + L]
                            : Array[A + L * Ld + I] * Array[B + J * Ld + L];
      Wanted[C + J * Ld + I] = Sum;
    }
  }
  if (IsRankUpdate)
    cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, N, K, 1, Array + A, Ld,
                Beta, Array + C, Ld);
  else
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, M, N, K, 1,
                Array + A, Ld, Array + B, Ld, Beta, Array + C, Ld);
  for (int At = 0; At < Count; ++At) {
    if (Array[At] != Wanted[At]) {
      fprintf(stderr, "element %d is %g, not %g\n", At, Array[At], Wanted[At]);
      exit(1);
    }
    if (Array[At] > 1e6 || Array[At] < -1e6)
      Array[At] = below(3) - 1;
  }
}

int main(int Argc, char **Argv) {
  srandom(Argc > 1 ? strtoul(Argv[1], NULL, 10) : 1);
  int Offset = below(64);
  allocate(Offset);
  for (int At = 0; At < Count; ++At)
    Array[At] = below(16) ? 0 : below(3) - 1;
  for (int Step = 0; Step < 600; ++Step) {
    multiply();
    for (int Changes = below(4); Changes > 0; --Changes)
      change(Offset);
  }
  return 0;
}
