// A dgemm without transposes. With -DNAME it says who it is at each call.

#include "blas.h"

#include <stdio.h>

#define QUOTE(Text) #Text
#define TEXT_OF(Macro) QUOTE(Macro)

void GEMM(const char *TransA, const char *TransB, const INT *M, const INT *N,
          const INT *K, const double *Alpha, const double *A, const INT *LdA,
          const double *B, const INT *LdB, const double *Beta, double *C,
          const INT *LdC) {
  (void)TransA, (void)TransB;
#ifdef NAME
  puts("host " TEXT_OF(NAME));
#endif
  for (long J = 0; J < *N; ++J) {
    for (long I = 0; I < *M; ++I) {
      double Sum = 0;
      for (long L = 0; L < *K; ++L)
        Sum += A[L * *LdA + I] * B[J * *LdB + L];
      C[J * *LdC + I] =
          *Alpha * Sum + (*Beta != 0 ? *Beta * C[J * *LdC + I] : 0);
    }
  }
}
