// Usage: repeat BETA|potrf|getrf ORDER CALLS
// Makes one call again and again on the same arrays, and prints "right" or
// "wrong". A number stands for dgemm with that beta.

#include "blas.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void dpotrf_(const char *Uplo, const int *N, double *A, const int *LdA,
             int *Info, size_t UploLength);
void dgetrf_(const int *M, const int *N, double *A, const int *LdA, int *Pivots,
             int *Info);

/// The factors of this matrix are all ones.
static double inputAt(int Row, int Column) {
  return 1 + (Row < Column ? Row : Column);
}

int main(int Argc, char **Argv) {
  if (Argc != 4)
    return 2;
  const int N = atoi(Argv[2]), IsLu = strcmp(Argv[1], "getrf") == 0,
            IsCholesky = strcmp(Argv[1], "potrf") == 0;
  const double One = 1, Beta = atoi(Argv[1]);
  double *A = malloc(sizeof(double) * N * N);
  double *C = malloc(sizeof(double) * N * N);
  int *Pivots = malloc(sizeof(int) * N), Info = 0, IsRight = 1;
  for (int Call = atoi(Argv[3]); Call > 0; --Call) {
    for (int I = 0; I < N * N; ++I) {
      A[I] = Call;
      C[I] = inputAt(I % N, I / N);
    }
    if (IsLu)
      dgetrf_(&N, &N, C, &N, Pivots, &Info);
    else if (IsCholesky)
      dpotrf_("L", &N, C, &N, &Info, 1);
    else
      dgemm_("N", "N", &N, &N, &N, &One, A, &N, A, &N, &Beta, C, &N);
    for (int I = 0; I < N * N; ++I) {
      double Right = inputAt(I % N, I / N);
      if (IsLu || (IsCholesky && I % N >= I / N))
        Right = 1;
      else if (!IsCholesky)
        Right = N * Call * Call + Beta * Right;
      IsRight &= Info == 0 && C[I] == Right;
    }
  }
  free(Pivots);
  free(C);
  free(A);
  puts(IsRight ? "right" : "wrong");
  return IsRight ? 0 : 2;
}
