// Times the libraries that utils/bench/small-gemm has built in the working
// directory. Samples are short and interleaved, and each contender's best one
// counts, so other work on the machine matters little.

#include "small-gemm.h"

#include "Small/Shapes.h"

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

using Calls = std::vector<Gemm>;
using Times = std::vector<double>;

constexpr double SampleNanoseconds = 20e3;
constexpr std::string_view Letters = "sdcz";
static std::mt19937 Random(1);

[[noreturn]] static void fail(const std::string &Message) {
  std::fprintf(stderr, "small-gemm: %s\n", Message.c_str());
  std::exit(1);
}

static Repeat *find(const char *Library, const char *Name = "repeat") {
  void *Handle = dlopen(Library, RTLD_NOW);
  void *Address = Handle ? dlsym(Handle, Name) : nullptr;
  if (!Address)
    fail(dlerror());
  return reinterpret_cast<Repeat *>(Address);
}

template <class Function> static double nanosecondsOf(Function Run) {
  auto Start = std::chrono::steady_clock::now();
  Run();
  auto Time = std::chrono::steady_clock::now() - Start;
  return std::chrono::duration<double, std::nano>(Time).count();
}

namespace {

/// Room for every call's operands. They start on cache lines, at different
/// places in a page.
template <class Real> struct Operands {
  static constexpr size_t Each = (size_t(1) << 20) + 1344 / sizeof(Real);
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

  double flops() const { return 2.0 * M * N * K; }

  bool isTaken() const {
    using namespace accel::small;
    auto T = accel::Type(Letters.find(Type));
    Gemm G = call();
    auto Crowds = [&](bool IsOutput, int Stride, char Trans, int Rows,
                      int Columns) {
      if (Trans != 'N')
        std::swap(Rows, Columns);
      return crowdsCache(T, IsOutput, Stride * sizeOf(T), Rows * sizeOf(T),
                         Columns);
    };
    return wins(T, TransA != 'N', TransB != 'N', M, N, K) &&
           !Crowds(false, G.LdA, TransA, M, K) &&
           !Crowds(false, G.LdB, TransB, K, N) &&
           !Crowds(true, G.LdC, 'N', M, N);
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

} // namespace

/// For each piece of work, each contender's best time for a call in
/// nanoseconds. A round visits all the work, so a busy spell spoils one sample
/// of each.
static std::vector<Times> race(const std::vector<Repeat *> &Contenders,
                               const std::vector<Calls> &Work, int Rounds) {
  std::vector Best(Work.size(), Times(Contenders.size(), 1e6));
  while (Rounds--)
    for (size_t W = 0; W < Work.size(); ++W)
      for (size_t I = 0; I < Contenders.size(); ++I) {
        int Count = Work[W].size();
        int Repeats = int(SampleNanoseconds / Best[W][I] / Count) + 4;
        auto Run = [&](int Times) {
          Contenders[I](Work[W].data(), Count, Times);
        };
        Run(2); // Warms the caches.
        double Time = nanosecondsOf([&] { Run(Repeats); });
        Best[W][I] = std::min(Best[W][I], Time / Repeats / Count);
      }
  return Best;
}

/// A contender that computes something else must not win by it.
static void checkAgreement(const std::vector<Repeat *> &Contenders, Shape S) {
  std::vector<double> First;
  for (Repeat *Run : Contenders) {
    std::vector<double> C(S.M * S.N, 1);
    Gemm G = S.call();
    G.C = C.data();
    Run(&G, 1, 1);
    if (First.empty())
      First = C;
    if (!std::ranges::equal(C, First, [](double X, double Y) {
          return std::abs(X - Y) < 1e-12;
        }))
      fail("the contenders disagree on " + S.name());
  }
}

static int upTo(int Most) { return int(Random() % Most) + 1; }

/// The last does nothing but multiply and add.
enum Contender {
  FromC,
  PlainC,
  FromFortran,
  PlainFortran,
  Xsmm,
  XsmmKernel,
  Eigen,
  Fma
};

static void printRow(const std::string &Name, const Times &T, double Limit,
                     const char *Target) {
  double Ours = T[FromC];
  std::printf("%-16s %7.1f %5.0f%% %7.2f %8.2f %7s %7.2f %7.2f %9.2f\n",
              Name.c_str(), Ours, 100 * Limit / Ours, T[PlainC] / Ours,
              T[PlainFortran] / T[FromFortran], Target, T[Xsmm] / Ours,
              T[XsmmKernel] / Ours, T[Eigen] / Ours);
}

static void compareWithPeers() {
  constexpr int Mixed = 300, WithTarget = 4;
  std::vector<Shape> Shapes(Mixed);
  for (Shape &S : Shapes)
    S = {upTo(16), upTo(16), upTo(16)};
  for (int M : {5, 13})
    for (int K : {5, 13})
      Shapes.push_back({M, 32, K});
  for (int Side : {2, 4, 8, 12, 16, 23, 32})
    Shapes.push_back({Side, Side, Side});

  std::vector Contenders{find("./c-accel.so"),
                         find("./c-plain.so"),
                         find("./fortran-accel.so"),
                         find("./fortran-plain.so"),
                         find("./peers.so", "repeatXsmm"),
                         find("./peers.so", "repeatXsmmKernel"),
                         find("./peers.so", "repeatEigen")};
  std::vector<Calls> Work;
  for (Shape S : Shapes) {
    checkAgreement(Contenders, S);
    Work.push_back({S.call()});
  }
  // The mixed shapes once more, in turn, where branches are harder to predict.
  Calls &InTurn = Work.emplace_back();
  for (int I = 0; I < Mixed; ++I)
    InTurn.push_back(Shapes[I].call());
  Contenders.push_back(find("./peers.so", "repeatFma"));
  std::vector<Times> Results = race(Contenders, Work, 300);

  Times Mean(Contenders.size(), 1);
  double MeanFlops = 1, AllFlops = 0, Peak = 0;
  for (int I = 0; I < Mixed; ++I) {
    for (size_t J = 0; J < Mean.size(); ++J)
      Mean[J] *= std::pow(Results[I][J], 1.0 / Mixed);
    MeanFlops *= std::pow(Shapes[I].flops(), 1.0 / Mixed);
    AllFlops += Shapes[I].flops();
    Peak = std::max(Peak, double(FlopsPerFmaCall) / Results[I][Fma]);
  }

  std::printf(
      "\nMeasured: dgemm, C += A B, at run-time sizes. The FMA limit is "
      "%.1f GFLOP/s.\n",
      Peak);
  std::printf("%31s %24s %15s\n", "of FMA", "speed-up on OpenBLAS",
              "on LIBXSMM");
  std::printf("%-16s %7s %6s %7s %8s %7s %7s %7s %9s\n", "m x n x k", "ns",
              "limit", "gcc", "gfortran", "target", "call", "kernel",
              "on Eigen");
  printRow("to 16, geomean", Mean, MeanFlops / Peak, "2");
  printRow("to 16, in turn", Results.back(), AllFlops / Mixed / Peak, "");
  for (size_t I = Mixed; I < Shapes.size(); ++I)
    printRow(Shapes[I].sizes(), Results[I], Shapes[I].flops() / Peak,
             I < Mixed + WithTarget ? "2" : "");
}

/// Skinny shapes, those on either side of a limit, and random ones.
static std::vector<Shape> shapesToSweep() {
  constexpr int Limit = accel::small::MaxSide;
  constexpr int Sides[] = {1, 2, 3, 8, 17, 33, 65, Limit, Limit + 1};
  std::vector<Shape> Shapes;
  for (int M : Sides)
    for (int N : Sides)
      for (int K : Sides)
        if (M * N * K < 50000)
          Shapes.push_back({M, N, K});
  for (int Side : {16, 20, 24, 25, 31, 32, 33})
    Shapes.push_back({Side, Side, Side});
  for (int Most : {16, 32, 64})
    for (int I = 0; I < 50; ++I)
      Shapes.push_back({upTo(Most), upTo(Most), upTo(Most)});
  return Shapes;
}

namespace {

struct Case {
  Shape Of;
  double Ours = HUGE_VAL, Hosts = HUGE_VAL;
  double speedUp() const { return Hosts / Ours; }
};

} // namespace

/// Improves the best times of \p Cases.
static void retime(std::span<Case> Cases, int Rounds) {
  std::vector<Calls> Work;
  for (const Case &C : Cases)
    Work.push_back({C.Of.call()});
  auto Results =
      race({find("./c-accel.so"), find("./c-plain.so")}, Work, Rounds);
  for (size_t I = 0; I < Cases.size(); ++I) {
    Cases[I].Ours = std::min(Cases[I].Ours, Results[I][0]);
    Cases[I].Hosts = std::min(Cases[I].Hosts, Results[I][1]);
  }
}

static void sweep(char Type, bool Taken) {
  std::vector<Case> Cases;
  for (Shape S : shapesToSweep())
    for (const char *Flags : {"NN", "NT", "TN", "CC"}) {
      S.Type = Type;
      S.TransA = Flags[0];
      S.TransB = Flags[1];
      S.Alpha = upTo(2) == 1 ? One : Other;
      S.Beta = Scale(upTo(3) - 1);
      // Blocks of a larger matrix, whose stride may be bad for the cache.
      S.Ld = std::array{0, 0, 0, 0, 101, 256, 1024, 1025}[upTo(8) - 1];
      if (S.isTaken() == Taken)
        Cases.push_back({S});
    }

  // The worst of many brief timings is mostly noise, so the cases that look
  // worst get more samples.
  retime(Cases, 12);
  std::ranges::sort(Cases, {}, &Case::speedUp);
  for (int Pass = 0; Pass < 8; ++Pass) {
    retime(std::span(Cases).first(40), 40);
    std::ranges::sort(Cases, {}, &Case::speedUp);
  }
  double Logs = 0;
  for (const Case &C : Cases)
    Logs += std::log(C.speedUp());
  std::printf("%cgemm, %-9s %6zu %8.2f %6.2f %7s  %s\n", Type,
              Taken ? "taken" : "declined", Cases.size(),
              std::exp(Logs / Cases.size()), Cases[0].speedUp(), "0.95",
              Cases[0].Of.name().c_str());
}

int main() {
  compareWithPeers();
  std::printf("\nMeasured: speed-up on OpenBLAS over shapes, transposes, "
              "scalars and strides\n%-16s %6s %8s %6s %7s  %s\n",
              "", "cases", "geomean", "worst", "target", "the worst case");
  for (bool Taken : {true, false})
    for (char Type : Letters)
      sweep(Type, Taken);
}
