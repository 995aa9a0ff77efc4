//===- ConstantGemm.cpp - dgemm at constant sizes, beside its peers -------===//
//
// This is compiled through accelcxx with --accel-small-gemm. Every contender is
// called through a pointer, on the same operands, in short samples that take
// turns. Each one's best sample counts.
//
//===----------------------------------------------------------------------===//

#include <Eigen/Core>
#include <cblas.h>
#include <dlfcn.h>
#include <libxsmm.h>

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <map>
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

template <int N, int Beta>
static void withEigen(const double *A, const double *B, double *C) {
  using Fixed = Eigen::Matrix<double, N, N>;
  Eigen::Map<const Fixed> Left(A), Right(B);
  if constexpr (Beta)
    Eigen::Map<Fixed>(C).noalias() += Left * Right;
  else
    Eigen::Map<Fixed>(C).noalias() = Left * Right;
}

static double nanoseconds(Product *Run, int Repeats) {
  Product *volatile Hidden = Run;
  Product *Opaque = Hidden;
  auto Start = std::chrono::steady_clock::now();
  for (int I = 0; I < Repeats; ++I)
    Opaque(Data.A.data(), Data.B.data(), Data.C.data());
  std::chrono::duration<double, std::nano> Took =
      std::chrono::steady_clock::now() - Start;
  return Took.count() / Repeats;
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
  const double One = 1, Scale = Beta;
  const int NoPrefetch = LIBXSMM_PREFETCH_NONE;
  std::array<Product *, 4> Contenders{
      withAccel<N, Beta>, withOpenBlas<N, Beta>,
      std::bit_cast<Product *>(libxsmm_dmmdispatch(N, N, N, nullptr, nullptr,
                                                   nullptr, &One, &Scale,
                                                   nullptr, &NoPrefetch))};
  // Each size costs Eigen seconds to compile.
  const std::map<int, double> Targets{{2, 10}, {3, 10},   {4, 10},
                                      {8, 4},  {16, 1.6}, {32, 1.2}};
  if constexpr (N == 3 || (N & (N - 1)) == 0)
    Contenders[3] = withEigen<N, Beta>;

  std::array<double, 4> Best{INFINITY, INFINITY, INFINITY, INFINITY};
  for (int Round = 0; Round < 150; ++Round)
    for (size_t I = 0; I < Contenders.size() && Contenders[I]; ++I)
      Best[I] = std::min(
          Best[I], nanoseconds(Contenders[I], 20 + 400000 / (N * N * N + 200)));
  if (!agree(Contenders[0], Contenders[1])) {
    std::printf("the product for n = %d is wrong\n", N);
    std::exit(1);
  }

  std::printf("%4d %4d %8.1f %8.1f %8.2f %8.2f", Beta, N, Best[0],
              2.0 * N * N * N / Best[0], Best[2] / Best[0], Best[1] / Best[0]);
  if (auto Target = Targets.find(N); Target != Targets.end())
    std::printf(" %7.1f %-6s %6.2f", Target->second,
                Best[1] / Best[0] >= Target->second ? "met" : "MISSED",
                Best[3] / Best[0]);
  std::puts("");
  return std::log(Best[2] / Best[0]);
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
            "each peer\nbeta    n       ns  GFLOP/s  LIBXSMM OpenBLAS  target "
            "        Eigen");
  constexpr auto Sizes = std::make_integer_sequence<int, Largest - 1>();
  measureAll<0>(Sizes);
  measureAll<1>(Sizes);
}
