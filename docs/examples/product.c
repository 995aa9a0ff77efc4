// Multiplies two matrices with CBLAS, and checks the answer. The size is the
// first argument. Nothing here knows about accel or GPUs.

#include <cblas.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int main(int Argc, char **Argv) {
  int N = Argc > 1 ? (int)strtol(Argv[1], NULL, 10) : 1000;
  size_t Count = (size_t)N * N;
  double *A = calloc(3 * Count, sizeof(double));
  if (!A)
    return 1;
  double *B = A + Count, *C = B + Count;
  for (size_t At = 0; At < 2 * Count; ++At)
    A[At] = sin((double)At * (double)At);

  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, N, N, N, 1, A, N, B, N,
              0, C, N);

  // One element of each row, computed again.
  double Error = 0;
  for (size_t Row = 0; Row < (size_t)N; ++Row) {
    size_t Column = Row * 7 % N;
    double Sum = 0;
    for (size_t L = 0; L < (size_t)N; ++L)
      Sum += A[Row * N + L] * B[Column * N + L];
    Error += fabs(C[Row * N + Column] - Sum) / N;
  }
  free(A);
  printf("n = %d, mean error = %.16e\n", N, Error);
  puts(Error < 1e-14 * N ? "the answer is right" : "the answer is wrong");
  return Error < 1e-14 * N ? 0 : 1;
}
