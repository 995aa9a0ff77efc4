// What the contenders of the small-GEMM benchmark have in common. Each is a
// shared library, so that one process can time them all.

#ifndef ACCEL_BENCH_SMALL_GEMM_H
#define ACCEL_BENCH_SMALL_GEMM_H

struct Gemm {
  char Type, TransA, TransB;
  int M, N, K, LdA, LdB, LdC;
  void *Alpha, *Beta, *A, *B, *C;
};

// Makes each of Count calls in turn, Times over.
typedef void Repeat(const struct Gemm *Calls, int Count, int Times);

#endif // ACCEL_BENCH_SMALL_GEMM_H
