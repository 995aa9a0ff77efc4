// Usage: peers [all]
//
// Times --accel-small-gemm beside OpenBLAS, MKL and LIBXSMM, as the libraries
// that utils/bench/small-gemm has built in the working directory. "all" prints
// every case.

#include "small-gemm-race.h"

#include "Small/Cpu.h"

#include <functional>

namespace {

enum Contender { Accel, OpenBlas, Mkl, Xsmm, XsmmKernel, Contenders };

struct SizeClass {
  const char *Name;
  double Target;
  std::vector<Shape> Shapes;
};

struct Case {
  Shape Of;
  const SizeClass *In;
  /// The best nanoseconds of each contender.
  Times Best = Times(Contenders, 1e6);

  bool isReal() const { return Of.Type == 's' || Of.Type == 'd'; }
  double gainOn(Contender Other) const { return Best[Other] / Best[Accel]; }
  double gainOnBest() const {
    return std::min({gainOn(OpenBlas), gainOn(Mkl), gainOn(Xsmm)});
  }
};

} // namespace

/// Cubes, the shapes of CP2K, Nekbone and PySCF, and eight random ones each.
static std::vector<SizeClass> sizeClasses() {
  std::vector<SizeClass> All{
      {"sides to 16", 1.9, {}},
      {"to 32^3",
       1.1,
       {{5, 32, 5},
        {5, 32, 13},
        {13, 32, 5},
        {13, 32, 13},
        {6, 36, 6},
        {10, 100, 10},
        {100, 10, 10},
        {56, 9, 56}}},
      {"to 64^3",
       1.0,
       {{100, 10, 72}, {10, 100, 72}, {72, 72, 10}, {200, 20, 20}}}};
  auto ClassOf = [&](Shape S) -> SizeClass * {
    const int Volume = S.M * S.N * S.K;
    if (Volume > 64 * 64 * 64)
      return nullptr;
    return &All[std::max({S.M, S.N, S.K}) <= 16 ? 0
                                                : 1 + (Volume > 32 * 32 * 32)];
  };
  for (int Side :
       {3, 4, 5, 6, 8, 10, 12, 13, 16, 20, 23, 24, 32, 36, 40, 48, 56, 64})
    ClassOf({Side, Side, Side})->Shapes.push_back({Side, Side, Side});
  for (int Index = 0; int Most : {16, 48, 128}) {
    SizeClass &Wanted = All[Index++];
    for (int Left = 8; Left > 0;)
      if (Shape S{upTo(Most), upTo(Most), upTo(Most)}; ClassOf(S) == &Wanted) {
        Wanted.Shapes.push_back(S);
        --Left;
      }
  }
  return All;
}

/// A contender that computes something else must not win by it.
template <class Real>
static void checkAgreement(std::span<Repeat *const> All, const Shape &S) {
  std::vector<Real> First;
  for (Repeat *Run : All) {
    std::vector<Real> C(2 * S.M * S.N, 1);
    Gemm G = S.call();
    G.C = C.data();
    Run(&G, 1, 1);
    if (First.empty())
      First = C;
    if (!std::ranges::equal(
            C, First, [](Real X, Real Y) { return std::abs(X - Y) < 1e-3; }))
      fail("the contenders disagree on " + S.name());
  }
}

static void printContenders() {
  auto Text = [](const char *Library, const char *Name) {
    return find<const char *()>(Library, Name)();
  };
  struct {
    int Numbers[4];
    const char *Status, *Build, *Processor, *Platform;
  } Version{};
  find<void(void *)>("./c-mkl.so", "MKL_Get_Version")(&Version);
  std::printf("accel    %s\n%s\nMKL      %d.%d, %s\nLIBXSMM  %s\n",
              accel::small::cpuFeatures().HasAvx512 ? "AVX-512" : "AVX2",
              Text("./c-plain.so", "openblas_get_config"), Version.Numbers[0],
              Version.Numbers[2], Version.Processor,
              Text("./xsmm.so", "libxsmm_get_target_arch"));
}

static void printCase(const Case &C) {
  std::printf("%-28s %8.1f ns", C.Of.name().c_str(), C.Best[Accel]);
  for (int I = OpenBlas; I < (C.isReal() ? Contenders : Xsmm); ++I)
    std::printf(" %6.2f", C.gainOn(Contender(I)));
  std::puts("");
}

static void printSummary(std::span<const Case> Cases, char Type,
                         const SizeClass &In) {
  std::vector<Case> Own;
  std::ranges::copy_if(Cases, std::back_inserter(Own), [&](const Case &C) {
    return C.Of.Type == Type && C.In == &In;
  });
  auto Mean = [&](auto Gain) {
    double Logs = 0;
    for (const Case &C : Own)
      Logs += std::log(std::invoke(Gain, C));
    return std::exp(Logs / double(Own.size()));
  };
  std::printf("%cgemm %-12s", Type, In.Name);
  for (Contender Other : {OpenBlas, Mkl, Xsmm, XsmmKernel})
    if (Other < Xsmm || Own[0].isReal())
      std::printf(" %8.2f",
                  Mean([&](const Case &C) { return C.gainOn(Other); }));
    else
      std::printf(" %8s", "-");
  auto OnHost = [](const Case &C) { return C.gainOn(OpenBlas); };
  const Case Worst = std::ranges::min(Own, {}, &Case::gainOnBest);
  std::printf(" %6.2f %6.1f %6.2f %6.2f  %s\n", Mean(&Case::gainOnBest),
              Own[0].isReal() ? In.Target : 1,
              OnHost(std::ranges::min(Own, {}, OnHost)), Worst.gainOnBest(),
              Worst.Of.name().c_str());
}

int main(int Argc, char **) {
  constexpr int Rounds = 60;
  const std::vector All{find("./c-accel.so"), find("./c-plain.so"),
                        find("./c-mkl.so"), find("./xsmm.so"),
                        find("./xsmm.so", "repeatKernel")};
  auto EntrantsOf = [&](const Case &C) {
    return std::span(All).first(C.isReal() ? Contenders : Xsmm);
  };
  const std::vector<SizeClass> Classes = sizeClasses();
  std::vector<Case> Cases;
  for (char Type : Letters)
    for (const SizeClass &In : Classes)
      for (const char *Flags : {"NN", "TN", "NT"})
        for (const Shape &S : In.Shapes)
          Cases.push_back({{S.M, S.N, S.K, Type, Flags[0], Flags[1]}, &In});
  for (const Case &C : Cases)
    (C.Of.Type == 's' || C.Of.Type == 'c'
         ? checkAgreement<float>
         : checkAgreement<double>)(EntrantsOf(C), C.Of);
  printContenders();

  // A round visits every case, so a busy spell spoils one sample of each.
  for (int Round = 0; Round < Rounds; ++Round)
    for (Case &C : Cases) {
      const Gemm Call = C.Of.call();
      for (size_t I = 0; Repeat * Run : EntrantsOf(C)) {
        C.Best[I] = std::min(C.Best[I], sample(Run, Call, C.Best[I]));
        ++I;
      }
    }

  if (Argc > 1)
    std::ranges::for_each(Cases, printCase);
  std::printf("\nMeasured: C += op(A) op(B), as NN, TN and NT. How many times "
              "faster accel is in the geometric\n"
              "mean, and at worst. The worst may be 0.95 of its host, "
              "OpenBLAS, and 0.8 of the best peer.\n"
              "%18s %8s %8s %8s %8s %6s %6s %13s\n%54s %20s %6s\n",
              "", "OpenBLAS", "MKL", "LIBXSMM", "and pre-", "best", "target",
              "worst on", "dispatched", "host", "best");
  for (char Type : Letters)
    for (const SizeClass &In : Classes)
      printSummary(Cases, Type, In);
}
