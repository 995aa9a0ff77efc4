// Looks for the calls on which --accel-small-gemm does worst beside the
// program's own BLAS, among all types, transposes, scalars and strides.

#include "small-gemm-race.h"

#include "Small/Cpu.h"
#include "Small/Shapes.h"

#include <fstream>

static bool isTaken(const Shape &S) {
  using namespace accel::small;
  const Gemm G = S.call();
  return takes({accel::Type(Letters.find(S.Type)), S.TransA != 'N',
                S.TransB != 'N', S.M, S.N, S.K, G.LdA, G.LdB, G.LdC},
               cpuFeatures().HasAvx512);
}

/// Skinny shapes, those on either side of a limit, and random ones.
static std::vector<Shape> shapesToSweep() {
  constexpr int Sides[] = {1, 2, 3, 8, 17, 33, 65, 256, 1000};
  std::vector<Shape> Shapes;
  for (int M : Sides)
    for (int N : Sides)
      for (int K : Sides)
        if (M * N * K < 300000)
          Shapes.push_back({M, N, K});
  for (int Side : {16, 20, 24, 25, 31, 32, 33, 48, 64, 65})
    Shapes.push_back({Side, Side, Side});
  for (int Most : {16, 32, 64, 128})
    for (int I = 0; I < 40; ++I)
      Shapes.push_back({upTo(Most), upTo(Most), upTo(Most)});
  return Shapes;
}

namespace {

struct Case {
  Shape Of;
  double SpeedUp = 0;
  /// The host's best time.
  double Nanoseconds = 1e6;
};

struct Summary {
  double Mean;
  Case Worst;
};

} // namespace

/// Measures \p Cases afresh. A speed-up is the median
/// ratio of adjacent samples. A ratio of best times would not do: on some
/// shapes the host has rare spells a third faster, which only one side may
/// catch.
static void measure(const char *Library, std::span<Case> Cases, int Rounds) {
  Repeat *Ours = find(Library), *Host = find("./c-plain.so");
  std::vector<Times> Ratios(Cases.size());
  for (int Round = 0; Round < Rounds; ++Round)
    for (size_t I = 0; I < Cases.size(); ++I) {
      Case &C = Cases[I];
      Gemm Call = C.Of.call();
      auto Time = [&](Repeat *Run) { return sample(Run, Call, C.Nanoseconds); };
      // The two take turns to go first, after a sample that trains the branch
      // predictor.
      Time(Host);
      double First = Time(Round % 2 ? Ours : Host);
      double Second = Time(Round % 2 ? Host : Ours);
      Ratios[I].push_back(Round % 2 ? Second / First : First / Second);
      C.Nanoseconds = std::min(C.Nanoseconds, Round % 2 ? Second : First);
    }
  for (size_t I = 0; I < Cases.size(); ++I) {
    std::ranges::sort(Ratios[I]);
    Cases[I].SpeedUp = Ratios[I][Rounds / 2];
  }
}

constexpr const char *CasesFile = "cases";

static void save(std::span<const Case> Cases) {
  if (!std::ofstream(CasesFile)
           .write(reinterpret_cast<const char *>(Cases.data()),
                  Cases.size_bytes())
           .flush())
    fail("cannot write the cases");
}

static std::vector<Case> load() {
  std::vector<Case> Cases;
  std::ifstream File(CasesFile);
  for (Case C; File.read(reinterpret_cast<char *>(&C), sizeof(C));)
    Cases.push_back(C);
  return Cases;
}

/// Gives each of \p Cases its median result from several new processes. Where a
/// process happens to have its code decides which branches collide in the
/// predictor, and that can slow one shape by a third for as long as it lives.
static void measureElsewhere(const char *Library, std::span<Case> Cases) {
  constexpr int Processes = 7;
  std::vector<std::vector<Case>> Results(Cases.size());
  for (int Process = 0; Process < Processes; ++Process) {
    save(Cases);
    if (std::system((std::string("./sweep ") + Library).c_str()))
      fail("a measuring process failed");
    for (size_t I = 0; const Case &C : load())
      Results[I++].push_back(C);
  }
  for (size_t I = 0; I < Cases.size(); ++I) {
    std::ranges::sort(Results[I], {}, &Case::SpeedUp);
    Cases[I] = Results[I][Processes / 2];
  }
}

/// The worst of many brief timings is mostly noise. So the cases that look
/// worst are timed again at length, without the samples that singled them out.
static Summary summarize(const char *Library, std::vector<Case> Cases) {
  auto Worst = [&](size_t Count) {
    std::ranges::sort(Cases, {}, &Case::SpeedUp);
    Cases.resize(Count);
    return std::span(Cases);
  };
  measure(Library, Cases, 7);
  double Logs = 0;
  for (const Case &C : Cases)
    Logs += std::log(C.SpeedUp) / Cases.size();
  measure(Library, Worst(150), 31);
  measureElsewhere(Library, Worst(30));
  return {std::exp(Logs), Worst(1)[0]};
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
      if (isTaken(S) == Taken)
        Cases.push_back({S});
    }

  auto [Mean, Worst] = summarize("./c-accel.so", Cases);
  Summary Control = summarize("./c-control.so", Cases);
  std::printf("%cgemm, %-9s %6zu %8.2f %6.3f %7s %8.3f  %s, host %.0f ns\n",
              Type, Taken ? "taken" : "declined", Cases.size(), Mean,
              Worst.SpeedUp, "0.95", Control.Worst.SpeedUp,
              Worst.Of.name().c_str(), Worst.Nanoseconds);
}

int main(int Argc, char **Argv) {
  if (Argc == 2) { // For measureElsewhere().
    std::vector<Case> Cases = load();
    measure(Argv[1], Cases, 41);
    save(Cases);
    return 0;
  }
  std::printf("\nMeasured: speed-up on OpenBLAS over shapes, transposes, "
              "scalars and strides.\nThe control is the worst case of OpenBLAS "
              "against itself.\n%-16s %6s %8s %6s %7s %8s  %s\n",
              "", "cases", "geomean", "worst", "target", "control",
              "the worst case");
  for (bool Taken : {true, false})
    for (char Type : Letters)
      sweep(Type, Taken);
}
