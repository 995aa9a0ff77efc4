// A BLAS that returns at once, so that all of a declined call's time is
// accel's. It answers only the call with alpha = 0 that finds its integer
// width.

#include <algorithm>

extern "C" {
void dgemm_(const char *, const char *, const int *M, const int *N, const int *,
            const double *Alpha, const double *, const int *, const double *,
            const int *, const double *, double *C, const int *LdC) {
  for (long J = 0; *Alpha == 0 && J < *N; ++J)
    std::fill_n(C + J * *LdC, *M, 0);
}

void sgemm_() {}
void cgemm_() {}
void zgemm_() {}
}
