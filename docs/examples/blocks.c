// Multiplies many small blocks, as a block-sparse code does, checks the answer
// and prints the time of a call. Nothing here knows about accel.

#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { Blocks = 64, MaxSide = 13, Rounds = 200, Repeats = 20 };

static struct Block {
  int M, N, K;
  double A[MaxSide * MaxSide], B[MaxSide * MaxSide], C[MaxSide * MaxSide];
} All[Blocks];

static double now(void) {
  struct timespec Time;
  clock_gettime(CLOCK_MONOTONIC, &Time);
  return (double)Time.tv_sec * 1e9 + (double)Time.tv_nsec;
}

// The elements are small integers, so the sums are exact.
static int isRight(const struct Block *X) {
  for (int Column = 0; Column < X->N; ++Column)
    for (int Row = 0; Row < X->M; ++Row) {
      double Sum = 0;
      for (int L = 0; L < X->K; ++L)
        Sum += X->A[Row + L * X->M] * X->B[L + Column * X->K];
      if (X->C[Row + Column * X->M] != Sum * Rounds * Repeats)
        return 0;
    }
  return 1;
}

int main(void) {
  for (struct Block *X = All; X < All + Blocks; ++X) {
    X->M = 1 + rand() % MaxSide;
    X->N = 1 + rand() % MaxSide;
    X->K = 1 + rand() % MaxSide;
    for (int At = 0; At < MaxSide * MaxSide; ++At) {
      X->A[At] = rand() % 9 - 4;
      X->B[At] = rand() % 9 - 4;
    }
  }

  double Best = 0;
  for (int Round = 0; Round < Rounds; ++Round) {
    double Start = now();
    for (int Repeat = 0; Repeat < Repeats; ++Repeat)
      for (struct Block *X = All; X < All + Blocks; ++X)
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, X->M, X->N, X->K,
                    1, X->A, X->M, X->B, X->K, 1, X->C, X->M);
    double Each = (now() - Start) / (Repeats * Blocks);
    if (Round == 0 || Each < Best)
      Best = Each;
  }

  int Right = 1;
  for (struct Block *X = All; X < All + Blocks; ++X)
    Right &= isRight(X);
  printf("%.0f ns per call\n", Best);
  puts(Right ? "the answer is right" : "the answer is wrong");
  return !Right;
}
