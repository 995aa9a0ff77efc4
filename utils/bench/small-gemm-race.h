// The shapes and the timing that the small-GEMM benchmarks share. Samples are
// short and interleaved, so other work on the machine matters little.

#ifndef ACCEL_BENCH_SMALL_GEMM_RACE_H
#define ACCEL_BENCH_SMALL_GEMM_RACE_H

#include "small-gemm.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <random>
#include <span>
#include <string>
#include <vector>

using Times = std::vector<double>;

constexpr double SampleNanoseconds = 20e3;
constexpr std::string_view Letters = "sdcz";
inline std::mt19937 Random(1);

[[noreturn]] inline void fail(const std::string &Message) {
  std::fprintf(stderr, "small-gemm: %s\n", Message.c_str());
  std::exit(1);
}

template <class Function = Repeat>
Function *find(const char *Library, const char *Name = "repeat") {
  void *Handle = dlopen(Library, RTLD_NOW);
  void *Address = Handle ? dlsym(Handle, Name) : nullptr;
  if (!Address)
    fail(dlerror());
  return reinterpret_cast<Function *>(Address);
}

template <class Function> double nanosecondsOf(Function Run) {
  auto Start = std::chrono::steady_clock::now();
  Run();
  auto Time = std::chrono::steady_clock::now() - Start;
  return std::chrono::duration<double, std::nano>(Time).count();
}

/// Room for every call's operands. They start on cache lines, at different
/// places in a page.
template <class Real> struct Operands {
  static constexpr size_t Each = (size_t(2) << 20) + 1344 / sizeof(Real);
  alignas(64) Real Values[3][Each];
  Real Scalars[3][2] = {{0, 0}, {1, 0}, {0.5, 0.25}};

  Operands() {
    std::uniform_real_distribution<Real> Value(-1, 1);
    for (auto &Matrix : Values)
      for (Real &X : Matrix)
        X = Value(Random);
  }

  static Operands &get() {
    static auto *Only = new Operands;
    return *Only;
  }
};

enum Scale { Zero, One, Other };

struct Shape {
  int M, N, K;
  char Type = 'd', TransA = 'N', TransB = 'N';
  Scale Alpha = One, Beta = One;
  /// The least stride of each matrix.
  int Ld = 0;

  template <class Real> Gemm callOn(Operands<Real> &O) const {
    return {Type,
            TransA,
            TransB,
            M,
            N,
            K,
            std::max(Ld, TransA == 'N' ? M : K),
            std::max(Ld, TransB == 'N' ? K : N),
            std::max(Ld, M),
            O.Scalars[Alpha],
            O.Scalars[Beta],
            O.Values[0],
            O.Values[1],
            O.Values[2]};
  }

  Gemm call() const {
    return Type == 'd' || Type == 'z' ? callOn(Operands<double>::get())
                                      : callOn(Operands<float>::get());
  }

  std::string sizes() const {
    return std::to_string(M) + 'x' + std::to_string(N) + 'x' +
           std::to_string(K);
  }

  std::string name() const {
    return Type + ("gemm " + sizes()) + ' ' + TransA + TransB +
           " beta=" + "01x"[Beta] + (Ld ? " ld=" + std::to_string(Ld) : "");
  }
};

/// The nanoseconds for a call, from one sample. \p Guess sets its length.
inline double sample(Repeat *Run, const Gemm &Call, double Guess) {
  int Repeats = int(SampleNanoseconds / Guess) + 4;
  Run(&Call, 1, 2); // Warms the caches.
  return nanosecondsOf([&] { Run(&Call, 1, Repeats); }) / Repeats;
}

inline int upTo(int Most) { return int(Random() % Most) + 1; }

#endif // ACCEL_BENCH_SMALL_GEMM_RACE_H
