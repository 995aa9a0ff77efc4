// The other libraries for small products, and the limit that none can pass.
// This file is built for the CPU that it runs on. It serves only C += A * B in
// double precision, with no transposes and no gaps.

#include "small-gemm.h"

#include <eigen3/Eigen/Core>
#include <libxsmm.h>
#include <span>
#include <vector>

static double *doubles(void *Address) { return static_cast<double *>(Address); }

static libxsmm_dmmfunction dispatch(const Gemm &G) {
  return libxsmm_dmmdispatch(G.M, G.N, G.K, &G.LdA, &G.LdB, &G.LdC,
                             doubles(G.Alpha), doubles(G.Beta), nullptr,
                             nullptr);
}

extern "C" {
Repeat repeatXsmm, repeatXsmmKernel, repeatEigen, repeatFma;
}

/// As a replacement for dgemm, LIBXSMM looks its kernel up at each call.
void repeatXsmm(const Gemm *Calls, int Count, int Times) {
  while (Times--)
    for (const Gemm &G : std::span(Calls, Count))
      libxsmm_dgemm(&G.TransA, &G.TransB, &G.M, &G.N, &G.K, doubles(G.Alpha),
                    doubles(G.A), &G.LdA, doubles(G.B), &G.LdB, doubles(G.Beta),
                    doubles(G.C), &G.LdC);
}

/// A program that is written for LIBXSMM can look it up once.
void repeatXsmmKernel(const Gemm *Calls, int Count, int Times) {
  static std::vector<libxsmm_dmmfunction> Kernels;
  Kernels.clear();
  for (const Gemm &G : std::span(Calls, Count))
    Kernels.push_back(dispatch(G));
  while (Times--)
    for (int I = 0; I < Count; ++I)
      Kernels[I](doubles(Calls[I].A), doubles(Calls[I].B), doubles(Calls[I].C));
}

void repeatEigen(const Gemm *Calls, int Count, int Times) {
  using Matrix = Eigen::Map<Eigen::MatrixXd>;
  while (Times--)
    for (const Gemm &G : std::span(Calls, Count))
      Matrix(doubles(G.C), G.M, G.N).noalias() +=
          Matrix(doubles(G.A), G.M, G.K) * Matrix(doubles(G.B), G.K, G.N);
}

/// Runs independent multiply-adds on the widest vectors.
void repeatFma(const Gemm *, int Count, int Times) {
  using Vector [[gnu::vector_size(EIGEN_MAX_ALIGN_BYTES)]] = double;
  constexpr int Chains = 12, Lanes = sizeof(Vector) / sizeof(double);
  constexpr int Steps = FlopsPerFmaCall / (2 * Chains * Lanes);
  static volatile double Half = 0.5;
  Vector Factor = Half - Vector{}, Sums[Chains];
  for (int I = 0; I < Chains; ++I)
    Sums[I] = Factor * double(I);
  for (long Step = 0; Step < long(Times) * Count * Steps; ++Step) {
#pragma GCC unroll 12
    for (Vector &Sum : Sums)
      Sum = Sum * Factor + Factor;
  }
  static volatile Vector Sink;
  for (Vector Sum : Sums)
    Sink = Sink + Sum;
}
