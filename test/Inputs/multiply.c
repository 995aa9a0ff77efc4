#include "blas.h"

#include <stdio.h>
#include <stdlib.h>

void MULTIPLY(INT N) {
  size_t Count = (size_t)N * N;
  double *A = malloc(3 * Count * sizeof(double));
  double *B = A + Count, *C = B + Count;
  for (size_t I = 0; I < 3 * Count; ++I)
    A[I] = (double)(I % 7);

  // A = B = C's pattern, in small integers: any order of summation is exact.
  double Alpha = 2, Beta = 3;
#ifdef CBLAS
  cblas_dgemm(101, 111, 111, N, N, N, Alpha, B, N, A, N, Beta, C, N);
#else
  GEMM("N", "N", &N, &N, &N, &Alpha, A, &N, B, &N, &Beta, C, &N);
#endif

  for (size_t I = 0; I < Count; I += 1 + Count / 1000) {
    double Wanted = Beta * (double)((2 * Count + I) % 7);
    for (INT L = 0; L < N; ++L)
      Wanted += Alpha * A[(size_t)L * N + I % N] * B[I / N * N + L];
    if (C[I] != Wanted) {
      fprintf(stderr, "element %zu is %g, not %g\n", I, C[I], Wanted);
      abort();
    }
  }
  free(A);
}
