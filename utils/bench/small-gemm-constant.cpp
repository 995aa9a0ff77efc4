// dgemm at constant sizes, beside its peers.
//
// This is compiled through accelcxx with --accel-small-gemm. Every contender is
// called through a pointer, on the same operands, in short samples that take
// turns. Each one's best sample counts.

#include "small-gemm-race.h"

#include <cblas.h>
#include <dlfcn.h>
#include <libxsmm.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <utility>

constexpr int Largest = 32;
using Product = void(const double *, const double *, double *);
using Matrix = std::array<double, size_t(Largest) * Largest>;

alignas(4096) static struct {
  // The gaps keep the three from falling on the same cache sets.
  Matrix A;
  double GapA[88];
  Matrix B;
  double GapB[88];
  Matrix C;
} Data;

/// The library's own routine, which no thunk stands before.
static auto *const OpenBlas =
    reinterpret_cast<decltype(&cblas_dgemm)>(dlsym(RTLD_NEXT, "cblas_dgemm"));

template <int N, int Beta>
static void withAccel(const double *A, const double *B, double *C) {
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, A, N, B, N,
              Beta, C, N);
}

template <int N, int Beta>
static void withOpenBlas(const double *A, const double *B, double *C) {
  OpenBlas(CblasColMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, A, N, B, N,
           Beta, C, N);
}

template <class Function> static double nanoseconds(Function Run, int Repeats) {
  auto Repeated = [&] {
    for (int I = 0; I < Repeats; ++I)
      Run();
  };
  return nanosecondsOf(Repeated) / Repeats;
}

static double nanoseconds(Product *Run, int Repeats) {
  Product *volatile Hidden = Run;
  return nanoseconds(
      [Opaque = Hidden] {
        Opaque(Data.A.data(), Data.B.data(), Data.C.data());
      },
      Repeats);
}

static bool agree(Product *X, Product *Y) {
  Matrix OfX{}, OfY{};
  X(Data.A.data(), Data.B.data(), OfX.data());
  Y(Data.A.data(), Data.B.data(), OfY.data());
  return std::ranges::equal(
      OfX, OfY, [](double P, double Q) { return std::abs(P - Q) < 1e-12; });
}

/// Prints a row, and returns the logarithm of the gain over LIBXSMM.
template <int N, int Beta> static double measure() {
  constexpr libxsmm_datatype Double = LIBXSMM_DATATYPE_F64;
  const libxsmm_gemmfunction Kernel = libxsmm_dispatch_gemm(
      libxsmm_create_gemm_shape(N, N, N, N, N, N, Double, Double, Double,
                                Double),
      Beta ? LIBXSMM_GEMM_FLAG_NONE : LIBXSMM_GEMM_FLAG_BETA_0,
      LIBXSMM_GEMM_PREFETCH_NONE);
  libxsmm_gemm_param Operands{};
  Operands.a.primary = Data.A.data();
  Operands.b.primary = Data.B.data();
  Operands.c.primary = Data.C.data();

  const int Repeats = 20 + 400000 / (N * N * N + 200);
  double Ours = INFINITY, OfHost = INFINITY, OfXsmm = INFINITY;
  for (int Round = 0; Round < 150; ++Round) {
    Ours = std::min(Ours, nanoseconds(withAccel<N, Beta>, Repeats));
    OfHost = std::min(OfHost, nanoseconds(withOpenBlas<N, Beta>, Repeats));
    OfXsmm = std::min(OfXsmm, nanoseconds([&] { Kernel(&Operands); }, Repeats));
  }
  if (!agree(withAccel<N, Beta>, withOpenBlas<N, Beta>)) {
    std::printf("the product for n = %d is wrong\n", N);
    std::exit(1);
  }

  std::printf("%4d %4d %8.1f %8.1f %8.2f %8.2f\n", Beta, N, Ours,
              2.0 * N * N * N / Ours, OfXsmm / Ours, OfHost / Ours);
  return std::log(OfXsmm / Ours);
}

template <int Beta, int... I>
static void measureAll(std::integer_sequence<int, I...>) {
  double Sum = 0;
  ((Sum += measure<I + 2, Beta>()), ...);
  std::printf(
      "beta = %d: %.2f x LIBXSMM in the geometric mean (target: above 1)\n",
      Beta, std::exp(Sum / sizeof...(I)));
}

int main() {
  for (size_t I = 0; I < Data.A.size(); ++I) {
    Data.A[I] = std::sin(double(I));
    Data.B[I] = std::cos(double(I));
  }
  std::puts("Measured: dgemm at constant sizes, and how many times faster than "
            "each peer.\nLIBXSMM is pre-dispatched.\nbeta    n       ns  "
            "GFLOP/s  LIBXSMM OpenBLAS");
  constexpr auto Sizes = std::make_integer_sequence<int, Largest - 1>();
  measureAll<0>(Sizes);
  measureAll<1>(Sizes);
}
