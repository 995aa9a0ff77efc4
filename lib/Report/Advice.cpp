//===- Advice.cpp - What a GPU would gain, and what to do -----------------===//
//
// The samples say where the wall time went, and the runtime's reports have the
// shapes of the large calls. The cost model turns those into each process's
// gain, which counts for as much of the wall time as its threads did.
//
//===----------------------------------------------------------------------===//

#include "Report/Advice.h"

#include "Blas/Scalapack.h"
#include "Model/Reason.h"
#include "Report/Predict.h"
#include "Thunk/Abi.h"

#include "llvm/Support/FormatVariadic.h"

using namespace accel;
using namespace accel::report;
using llvm::formatv;

/// A gain of less than this share of the run is not worth a GPU, or more cores.
constexpr double LeastGain = 0.05;

/// No tuned BLAS is as slow as this on one core, in flops a second.
constexpr double ReferenceRate = 8e9;

/// A run that is repeated so often no longer notices the card's start-up.
constexpr double LongRun = 1e4;

using Filter = llvm::function_ref<bool(const Activity &)>;

static bool isCaught(const Activity &A) { return A.How != Reach::None; }
/// Whether the runtime has seen such calls, and so knows their shapes.
static bool isObserved(const Activity &A) {
  return A.How == Reach::Linked || A.How == Reach::Preload;
}

static Spent sumOf(const ObservedProcess &P, Filter Wanted) {
  Spent Sum;
  for (const auto &[Doing, Own] : P.Activities)
    if (Wanted(Doing))
      Sum += Own;
  return Sum;
}

/// What a second of one of the process's threads is of the wall time.
static double weightOf(const ObservedProcess &P) {
  const Spent Sum = sumOf(P, isCaught);
  return Sum.ThreadSeconds > 0 ? Sum.Seconds / Sum.ThreadSeconds : 0;
}

static double volumeOf(const ShapeUsage &Row) {
  auto Volume = double(Row.Members);
  for (uint64_t Size : Row.Of.Sizes)
    Volume *= double(Size);
  return Volume;
}

/// The thread time in calls that are large enough to offload.
static double secondsInLargeCalls(const ReportFile &R,
                                  llvm::function_ref<bool(StringRef)> Wanted) {
  double Sum = 0;
  for (const ShapeUsage &Row : R.Shapes) {
    // The sizes of LAPACK's rows are not three factors.
    const double Side = double(std::min(Row.Of.Sizes[0], Row.Of.Sizes[1]));
    const double Volume = std::max(
        volumeOf(Row), Row.Of.Flags.size() < 2 ? Side * Side * Side : 0);
    if (!Row.Depth && Volume >= double(abi::DefaultLimit) &&
        Wanted(Row.Of.Routine))
      Sum += Row.Used.HostSeconds + Row.NestedSeconds;
  }
  return Sum;
}

/// The runtime sees every large call, and then small ones for as long as they
/// are few. So a routine with few calls must have all of its time.
static double secondsUnseen(const ObservedProcess &P) {
  constexpr uint64_t Few = 500;
  double Timed = 0;
  for (const RoutineUsage &Row :
       P.Report ? ArrayRef(P.Report->Routines) : ArrayRef<RoutineUsage>()) {
    if (Row.Used.calls() > Few)
      return 0;
    Timed += Row.Used.seconds();
  }
  const double Sampled = sumOf(P, isObserved).ThreadSeconds;
  return Timed < Sampled / 2 ? (Sampled - Timed) * weightOf(P) : 0;
}

namespace {

class Adviser {
public:
  Adviser(std::vector<const Observation *> Runs, const Target &On) : On(On) {
    Result.Runs = std::move(Runs);
  }
  Advice run();

private:
  /// The mean over the ranks of a sum over each one's processes.
  double mean(llvm::function_ref<double(const ObservedProcess &)> Of) const;
  double secondsIn(Filter Wanted) const {
    return mean([&](auto &P) { return sumOf(P, Wanted).Seconds; });
  }
  double secondsInLarge() const;
  double secondsInSmallGemms() const;
  double gemmRate() const;

  void sumRoutines();
  /// With \p Repeats, it is for one part of a run that is so many times as
  /// long. \p AddsHeap gives every process the pinned heap.
  Advice::Estimate estimate(const CardProfile &Card, uint64_t Cores,
                            double Repeats = 1, bool AddsHeap = false) const;
  void suggest(StringRef Action, double Seconds, const Twine &Text);
  void suggestOffload(const Advice::Estimate &Best);
  void suggestHeap(const Advice::Estimate &Best);
  void suggestLinks();
  void suggestOptions(bool Offloads);
  std::string explainNoGain() const;

  const Target &On;
  Advice Result;
};

} // namespace

double
Adviser::mean(llvm::function_ref<double(const ObservedProcess &)> Of) const {
  double Sum = 0;
  for (const Observation *Run : Result.Runs)
    for (const auto &[Id, P] : Run->Processes)
      Sum += Of(P);
  return Sum / double(Result.Runs.size());
}

double Adviser::secondsInLarge() const {
  return mean([](const ObservedProcess &P) {
    return P.Report
               ? weightOf(P) * secondsInLargeCalls(
                                   *P.Report, [](StringRef) { return true; })
               : 0;
  });
}

/// The runtime has seen only the first few, which stand for the rest.
double Adviser::secondsInSmallGemms() const {
  auto IsGemm = [](StringRef Routine) { return Routine.substr(1) == "gemm"; };
  return mean([&](const ObservedProcess &P) {
    if (!P.Report)
      return 0.0;
    double Seen = 0;
    for (const ShapeUsage &Row : P.Report->Shapes)
      if (IsGemm(Row.Of.Routine) && volumeOf(Row) < double(abi::DefaultLimit))
        Seen += double(Row.Used.HostCalls);
    const double All = sumOf(P, [&](const Activity &A) {
                         return IsGemm(A.Routine) && !A.Caller.empty();
                       }).Seconds;
    const double Large = weightOf(P) * secondsInLargeCalls(*P.Report, IsGemm);
    return std::max(All - Large, 0.0) *
           std::min(double(P.Report->SmallGemms.HostCalls) /
                        std::max(Seen, 1.0),
                    1.0);
  });
}

/// Of an unknown BLAS's GEMMs that have no short side. It is infinite if there
/// are none.
double Adviser::gemmRate() const {
  constexpr uint64_t LongSide = 128;
  double Flops = 0, Seconds = 0;
  for (const Observation *Run : Result.Runs)
    for (const auto &[Id, P] : Run->Processes)
      for (const ShapeUsage &Row : P.Report && !P.HasTunedBlas
                                       ? ArrayRef(P.Report->Shapes)
                                       : ArrayRef<ShapeUsage>()) {
        const bool IsComplex = Row.Of.Routine == "zgemm";
        if ((!IsComplex && Row.Of.Routine != "dgemm") ||
            std::ranges::min(Row.Of.Sizes) < LongSide)
          continue;
        Flops += (IsComplex ? 8 : 2) * volumeOf(Row) / double(Row.Members) *
                 double(Row.Used.HostCalls);
        Seconds += Row.Used.HostSeconds * weightOf(P);
      }
  return Seconds > 0 ? Flops / Seconds : INFINITY;
}

void Adviser::sumRoutines() {
  std::map<std::string, Advice::RoutineShare> ByName;
  for (const Observation *Run : Result.Runs) {
    Result.WallSeconds = std::max(Result.WallSeconds, Run->WallSeconds);
    Result.RanksPerCard = std::max(Result.RanksPerCard, Run->RanksOnHost);
    double Caught = 0;
    uint64_t Cores = 0;
    for (const auto &[Id, P] : Run->Processes) {
      Caught += sumOf(P, isCaught).Seconds;
      if (P.Report) {
        Cores = std::max(Cores, P.Report->From.Cores);
        Result.RanksPerCard =
            std::max(Result.RanksPerCard, P.Report->From.RanksOnHost);
      }
      for (const auto &[Doing, Own] : P.Activities) {
        const double Seconds = Own.Seconds / double(Result.Runs.size());
        Advice::RoutineShare &Sum = ByName[Doing.Routine];
        Sum.Name = Doing.Routine;
        Sum.Seconds += Seconds;
        Sum.CaughtSeconds += isCaught(Doing) ? Seconds : 0;
        Sum.WholeSeconds += Doing.IsWhole ? Seconds : 0;
      }
    }
    Result.Cores = std::max(Result.Cores, Cores ? Cores : Run->Cores);
    Result.Ceiling =
        std::max(Result.Ceiling, std::min(Caught, Run->WallSeconds));
  }
  for (const auto &[Name, Sum] : ByName) {
    Result.Routines.push_back(Sum);
    Result.Seconds += Sum.Seconds;
    Result.CaughtSeconds += Sum.CaughtSeconds;
  }
  llvm::sort(Result.Routines, [](const auto &X, const auto &Y) {
    return std::tie(Y.Seconds, X.Name) < std::tie(X.Seconds, Y.Name);
  });
  Result.Cores = On.Cores ? On.Cores : Result.Cores;
  Result.RanksPerCard = On.RanksPerCard ? On.RanksPerCard : Result.RanksPerCard;
}

/// Ranks wait for each other, so a job is as slow as its busiest.
Advice::Estimate Adviser::estimate(const CardProfile &Card, uint64_t Cores,
                                   double Repeats, bool AddsHeap) const {
  double After = 0, OnDevice = 0;
  for (const Observation *Run : Result.Runs) {
    double Left = 0;
    for (const auto &[Id, P] : Run->Processes) {
      Left += sumOf(P, isCaught).Seconds;
      if (!P.Report || weightOf(P) == 0)
        continue;
      std::vector<TimedCalls> Workload = workloadOf(*P.Report);
      for (TimedCalls &Each : Workload)
        for (double *Sum : {&Each.Calls, &Each.Seconds, &Each.NestedSeconds})
          *Sum *= Repeats;
      const Prediction Own =
          predictProcess(P.Report->From, Workload, Card.Rates, double(Cores),
                         double(Result.RanksPerCard),
                         AddsHeap || P.Report->From.HasPinnedHeap);
      // The samples may have found a little less than the runtime's clock.
      const double Sampled = sumOf(P, isObserved).ThreadSeconds,
                   Timed = P.Report->From.Used.seconds();
      const double Scale =
          weightOf(P) * (Timed > Sampled ? Sampled / Timed : 1);
      // All of a process's threads wait for its start-up, and ranks start at
      // once.
      const double Threads =
          std::max(Sampled / std::max(P.Report->From.WallSeconds, 1e-3), 1.0);
      const double StartUp = Own.StartUp * std::min(weightOf(P) * Threads, 1.0);
      Left -= (Scale * (Own.Seconds + Own.StartUp) - StartUp) / Repeats;
      OnDevice += weightOf(P) * Own.DeviceSeconds / double(Result.Runs.size());
    }
    After = std::max(After, Left);
  }
  return {&Card, Result.Ceiling - After, OnDevice};
}

void Adviser::suggest(StringRef Action, double Seconds, const Twine &Text) {
  if (!isTrifling(Seconds, Result.WallSeconds))
    Result.Steps.push_back({Action, Text.str(), Seconds});
}

void Adviser::suggestHeap(const Advice::Estimate &Best) {
  const double More =
      estimate(*Best.Card, Result.Cores, 1, /*AddsHeap=*/true).Gain - Best.Gain;
  if (More >= LeastGain * (Result.WallSeconds - Best.Gain))
    suggest("pinned-heap", More,
            "Give the link or accel run --accel-pinned-heap, so that the host "
            "need not copy the operands.");
}

void Adviser::suggestOffload(const Advice::Estimate &Best) {
  const double Preloaded =
      secondsIn([](const Activity &A) { return A.How == Reach::Preload; });
  const double OwnCode = secondsIn([](const Activity &A) {
    return A.How == Reach::Preload && !A.Caller.empty();
  });
  if (isTrifling(Preloaded, Result.WallSeconds))
    suggest("use-gpu", Best.Gain,
            "Run it on a node with a GPU. It is relinked already.");
  else
    suggest("accel-run", Best.Gain,
            2 * OwnCode > Preloaded
                ? "On a node with a GPU, start it with accel run, or relink it."
                : "On a node with a GPU, start it with accel run.");

  suggestHeap(Best);

  constexpr uint64_t Ample = 8;
  if (Result.Cores >= Ample)
    return;
  const double More = estimate(*Best.Card, Ample).Gain - Best.Gain;
  if (More >= LeastGain * Result.WallSeconds)
    suggest(
        "more-cores", More,
        formatv("Give each rank {0} cores and not {1}. They copy the operands.",
                Ample, Result.Cores));
}

void Adviser::suggestLinks() {
  std::set<std::pair<Reach, std::string>> Modules;
  for (const Observation *Run : Result.Runs)
    for (const auto &[Id, P] : Run->Processes)
      for (const auto &[Doing, Own] : P.Activities)
        if (isCaught(Doing) && !isObserved(Doing))
          Modules.emplace(Doing.How, Doing.Caller);
  for (const auto &Module : Modules)
    suggest(
        "relink", secondsIn([&](const Activity &A) {
          return std::pair(A.How, A.Caller) == Module;
        }),
        "Relink " + Module.second + " with accel" +
            (Module.first == Reach::DynamicLink ? " and without -static" : "") +
            ", and run accel advise again. accel run cannot reach routines "
            "that are linked statically, so the estimate leaves them out.");
}

void Adviser::suggestOptions(bool Offloads) {
  auto MadeBy = [&](StringRef Maker) {
    return secondsIn([&](const Activity &A) {
      return A.Maker == Maker && !A.Caller.empty();
    });
  };
  suggest("small-gemm", secondsInSmallGemms(),
          "Give the link or accel run --accel-small-gemm. It needs no GPU.");
  suggest("scalapack-panel", mean([](const ObservedProcess &P) {
            return P.Report && P.Report->NarrowPanels.HostCalls >=
                                   scalapack::FewestNarrowPanels
                       ? std::min(weightOf(P) *
                                      P.Report->NarrowPanels.HostSeconds,
                                  sumOf(P, isObserved).Seconds)
                       : 0;
          }),
          formatv("Give the link or accel run --accel-scalapack-panel={0}, so "
                  "that ScaLAPACK makes fewer and larger calls.",
                  scalapack::SuggestedPanel));
  suggest("eigen-use-blas", MadeBy("Eigen"),
          "Compile with -DEIGEN_USE_BLAS and link a BLAS, so that accel can "
          "catch Eigen's products.");
  // With a GPU, the products that would gain from it have left the host.
  if (!Offloads)
    suggest(
        "external-blas", std::min(MadeBy("gfortran"), secondsInLarge()),
        "Compile with -fexternal-blas and link a tuned BLAS. It needs no GPU.");
  const bool HasMatmul =
      secondsIn([](const Activity &A) { return A.Routine == Matmul; }) > 0;
  if (const double Rate = gemmRate(); Rate < ReferenceRate && !HasMatmul)
    suggest("tuned-blas", secondsInLarge(),
            formatv("Use a tuned BLAS, such as OpenBLAS. This one reaches only "
                    "{0:F1} GFLOP/s, and any gain above is over that.",
                    Rate / 1e9));
}

std::string Adviser::explainNoGain() const {
  const double Wall = Result.WallSeconds, Least = LeastGain * Wall;
  if (Result.Seconds <= 0)
    return "no dense linear algebra was found";
  if (Result.Seconds < 2 * Least)
    return "only " + showShare(Result.Seconds, Wall) +
           " of the run is dense linear algebra";
  if (Result.CaughtSeconds < std::max(2 * Least, Result.Seconds / 4))
    return "the time is in routines that accel does not offload, such as " +
           llvm::find_if(Result.Routines, [&](const auto &R) {
             return !R.isCaught() || &R == &Result.Routines.back();
           })->Name;
  if (secondsInLarge() < std::max(Least, Result.CaughtSeconds / 4))
    return "the calls are too small, or too thin, to be worth copying to it";
  std::vector<Advice::Estimate> InLongRun;
  InLongRun.reserve(On.Cards.size());
  for (const CardProfile &Card : On.Cards)
    InLongRun.push_back(estimate(Card, Result.Cores, LongRun));
  if (const Advice::Estimate Best =
          std::ranges::max(InLongRun, {}, &Advice::Estimate::Gain);
      Best.Gain >= Least)
    return formatv(
        "this run is too short to pay for starting it. A long run of "
        "the same calls would be about {0:F1} times as fast on {1}",
        Wall / std::max(Wall - Best.Gain, Wall / 1000), Best.Card->Key);
  return "with their copies, the calls would be no faster than on the host";
}

Advice Adviser::run() {
  sumRoutines();
  for (const CardProfile &Card : On.Cards)
    Result.Estimates.push_back(estimate(Card, Result.Cores));
  const Advice::Estimate Best =
      std::ranges::max(Result.Estimates, {}, &Advice::Estimate::Gain);
  const double Least = LeastGain * Result.WallSeconds;
  if (Best.Gain >= Least && !isTrifling(Best.Gain, Result.WallSeconds))
    suggestOffload(Best);
  const bool Helps = !Result.Steps.empty();
  suggestLinks();
  suggestOptions(Helps);
  // These steps bring calls into reach that the estimate could not count.
  const bool MayHelp = llvm::any_of(Result.Steps, [&](const Advice::Step &S) {
    return S.Seconds >= Least &&
           llvm::is_contained<StringRef>(
               {"relink", "eigen-use-blas", "scalapack-panel"}, S.Action);
  });
  const bool MayHide =
      Result.Seconds < 2 * Least &&
      llvm::any_of(
          Result.Runs, [](auto *Run) { return !Run->Stripped.empty(); });
  Result.UnseenSeconds = mean(secondsUnseen);
  if (!Helps && !MayHelp && Result.UnseenSeconds < 2 * Least && !MayHide)
    Result.WhyNot = explainNoGain();
  llvm::sort(Result.Steps, [](const auto &X, const auto &Y) {
    return std::tie(Y.Seconds, X.Action) < std::tie(X.Seconds, Y.Action);
  });
  return std::move(Result);
}

Error Target::apply(StringRef Name, StringRef Value) {
  constexpr unsigned Max = 4096;
  unsigned &Field = Name == "--cores" ? Cores : RanksPerCard;
  if (Value.trim().getAsInteger(10, Field) || Field < 1 || Field > Max)
    return makeError(Name + "=" + Value +
                     " is not valid; give a whole number from 1 to " +
                     Twine(Max));
  return Error::success();
}

Advice report::makeAdvice(std::vector<const Observation *> Runs,
                          const Target &On) {
  return Adviser(std::move(Runs), On).run();
}
