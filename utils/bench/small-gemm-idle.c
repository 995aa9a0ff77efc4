// A BLAS that returns at once, so that all of a declined call's time is
// accel's. It answers only the call with alpha = 0 that finds its integer
// width.

#include <string.h>

void dgemm_(const char *TransA, const char *TransB, const int *M, const int *N,
            const int *K, const double *Alpha, const double *A, const int *LdA,
            const double *B, const int *LdB, const double *Beta, double *C,
            const int *LdC) {
  for (long J = 0; *Alpha == 0 && J < *N; ++J)
    memset(C + J * *LdC, 0, *M * sizeof(double));
}

void sgemm_(void) {}
void cgemm_(void) {}
void zgemm_(void) {}
