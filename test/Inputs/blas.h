// The routines that the tests' small programs call.

#ifndef ACCEL_TEST_BLAS_H
#define ACCEL_TEST_BLAS_H

#ifndef INT
#define INT int
#endif
#ifndef GEMM
#define GEMM dgemm_
#endif
#ifndef MULTIPLY
#define MULTIPLY multiply
#endif

#ifdef __cplusplus
extern "C" {
#endif

// No hidden string lengths, as in most C programs.
void GEMM(const char *TransA, const char *TransB, const INT *M, const INT *N,
          const INT *K, const double *Alpha, const double *A, const INT *LdA,
          const double *B, const INT *LdB, const double *Beta, double *C,
          const INT *LdC);
void cblas_dgemm(int Layout, int TransA, int TransB, INT M, INT N, INT K,
                 double Alpha, const double *A, INT LdA, const double *B,
                 INT LdB, double Beta, double *C, INT LdC);

/// Makes one N x N x N call, and ends the process if the result is wrong.
void MULTIPLY(INT N);

#ifdef __cplusplus
}
#endif

#endif // ACCEL_TEST_BLAS_H
