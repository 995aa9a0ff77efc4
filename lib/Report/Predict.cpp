//===- Predict.cpp - Estimating what offload would gain -------------------===//
//
// The cost model belongs to the runtime, whose Policy/Predict.h says what each
// process would gain. What is here is the job: who shares a card, and who waits
// for whom.
//
// A profile is of one card and does not say how many a node has, so there is an
// estimate for each usual number.
//
//===----------------------------------------------------------------------===//

#include "Report/Predict.h"

#include <cmath>
#include <set>

using namespace accel;
using namespace accel::report;

namespace {

/// The sum of the processes' predictions.
struct Estimate {
  /// Of each process, after start-up.
  std::vector<double> Gains;
  size_t Starters = 0;
  decltype(Prediction::ByRoutine) ByRoutine{};

  void add(const Prediction &More) {
    Gains.push_back(More.Seconds);
    Starters += More.StartsDevice;
    for (auto [Sum, Own] : llvm::zip(ByRoutine, More.ByRoutine))
      Sum = {Sum.Calls + Own.Calls, Sum.Seconds + Own.Seconds};
  }
};

} // namespace

/// One that has used a device has had its gain.
static bool isPredictable(const ProcessSummary &P) {
  return P.IsTimed && !P.Used.DeviceCalls;
}

std::vector<TimedCalls> report::workloadOf(const ReportFile &R) {
  std::vector<TimedCalls> Workload;
  if (!isPredictable(R.From))
    return Workload;
  auto Bounded = [](uint64_t Size) {
    return int64_t(std::min<uint64_t>(Size, INT32_MAX));
  };
  for (const ShapeUsage &Row : R.Shapes) {
    const auto *Called =
        std::ranges::find(Routines, Row.Of.Routine, &Routine::Name);
    if (Row.IsHostOnly || Called == Routines.end())
      continue;
    const bool MayBeBatch =
        Called->Kind == Family::Gemm || isBatch(Called->Kind);
    CallShape Shape{
        .ReadsOutput = Row.ReadsOutput,
        .Within = {MayBeBatch ? Bounded(Row.Members) : 1, Row.Shares}};
    Row.Of.Flags.copy(Shape.Flags.data(), Shape.Flags.size());
    llvm::transform(Row.Of.Sizes, Shape.Sizes.begin(), Bounded);
    Workload.push_back({Called, Shape, double(Row.Used.HostCalls.Value),
                        std::min(Row.Used.HostSeconds, 1e10), Row.Depth,
                        std::min(Row.NestedSeconds, 1e10), Row.Unchanged,
                        Row.FeedsLater});
  }
  return Workload;
}

/// How many of a process's threads were in BLAS at once, at the least.
static double concurrencyOf(const ProcessSummary &P) {
  return P.WallSeconds > 0 ? std::max(P.Used.seconds() / P.WallSeconds, 1.0)
                           : 1;
}

Prediction report::predictProcess(const ProcessSummary &P,
                                  ArrayRef<TimedCalls> Calls,
                                  const SavedProfile &Card, double Cores,
                                  double Ranks, bool HasHeap) {
  // Threads that call at once share the card, and the cores that pack.
  const double Threads = concurrencyOf(P);
  auto Whole = [](double X) {
    return int(std::lround(std::clamp(X, 1.0, 1e6)));
  };
  return predict(Calls, Card, Whole(Cores / Threads), Whole(Ranks * Threads),
                 HasHeap);
}

/// Not every launcher says how many there are, nor does every rank report.
static std::vector<uint64_t> ranksOnHosts(const Job &J) {
  std::map<StringRef, std::set<std::optional<uint64_t>>> Seen;
  for (const ProcessSummary &P : J.Processes)
    Seen[P.Host].insert(P.Rank);
  std::vector<uint64_t> Counts(J.Processes.size());
  for (auto [P, Count] : llvm::zip(J.Processes, Counts))
    Count = std::max<uint64_t>(P.RanksOnHost, Seen[P.Host].size());
  return Counts;
}

/// Ranks wait for each other, so a job is as slow as its busiest.
static Row describeOutcome(const Job &J, const Estimate &A, uint64_t Cards) {
  double Before = 0, After = 0;
  for (auto [P, Gain] : llvm::zip(J.Processes, A.Gains)) {
    Before = std::max(Before, P.Used.seconds() / concurrencyOf(P));
    After = std::max(After, (P.Used.seconds() - Gain) / concurrencyOf(P));
  }
  double Wall = J.longestWall(), NewWall = Wall - Before + After;
  return {{Cards ? std::to_string(Cards) : "none (measured)",
           showCount(A.Starters), showSeconds(After), showSeconds(NewWall),
           showRatio(Wall, NewWall)},
          {.Other = NewWall}};
}

static void describeRoutines(Section &S, const Job &J, const Estimate &A) {
  Table T{{"with one card", ">calls offloaded", ">time now", ">estimated gain"},
          {},
          "gain"};
  Strings Unknown;
  for (const auto &[Name, Sum] : J.Routines) {
    const auto *Found = std::ranges::find(Routines, Name, &Routine::Name);
    if (Found == Routines.end()) {
      Unknown.push_back(Name + " (" + showSeconds(Sum.Used.HostSeconds) + ")");
      continue;
    }
    if (auto [Calls, Seconds] = A.ByRoutine[Found - Routines.begin()];
        Calls >= 0.5)
      T.Rows.push_back(
          {{Name, showCount(uint64_t(std::min(std::round(Calls), 1e19))),
            showSeconds(Sum.Used.seconds()), showSeconds(Seconds)},
           {.Other = Seconds}});
  }
  llvm::sort(T.Rows, [](const Row &X, const Row &Y) {
    return std::tie(Y.Plotted.Other, X.Cells) <
           std::tie(X.Plotted.Other, Y.Cells);
  });
  if (T.Rows.empty())
    S.Notes.emplace_back("With one card, no call would be offloaded: none is "
                         "faster there, or too few to pay for starting it.");
  else
    S.Tables.push_back(T);
  if (!Unknown.empty())
    S.Notes.push_back(
        "Not predicted, for want of a model, and left as measured: " +
        listSome(Unknown, 30) + ".");
}

static void stateAssumptions(Strings &Notes, const Job &J,
                             const CardProfile &Card, uint64_t MaxRanks) {
  if (size_t Left = llvm::count_if(J.Processes, std::not_fn(isPredictable)))
    Notes.push_back(
        "Left as measured, for having used a device or having no times: " +
        showCount(Left, "process", "processes") + ".");
  llvm::append_values(
      Notes,
      "This is an estimate from the runtime's cost model, and "
      "not a measurement. It assumes:",
      "- The host's times and cores are this run's, and the "
      "card and packing rates are the profile's, which is " +
          Card.Source + ".",
      "- Starting a card takes " + showSeconds(Card.Rates.StartUp) +
          ", and loading cuSOLVER half a second, once a "
          "process has forgone about as much. "
          "Routines' gains are before that cost.",
      "- Operands that this run found unchanged stay on the card, and a loop "
      "that accel's pass has compiled goes as one batch.");
  if (MaxRanks > 1)
    Notes.push_back("- A host's ranks, up to " + showCount(MaxRanks) +
                    ", share its cards evenly and call at the same moment.");
  if (J.Processes.size() > 1)
    Notes.emplace_back("- Ranks wait for the busiest, and the rest of the run "
                       "takes as long as now.");
}

Expected<Section> Predictor::estimate(const Job &J,
                                      const CardProfile &Card) const {
  if (llvm::none_of(J.Processes, isPredictable))
    return makeError("--predict needs reports that have times and no device "
                     "calls; run the program with this release's runtime, "
                     "ACCEL_OFFLOAD=off and ACCEL_REPORT=FILE");
  std::vector<uint64_t> Ranks = ranksOnHosts(J);
  uint64_t MaxRanks = std::ranges::max(Ranks);

  Estimate Measured;
  Measured.Gains.resize(J.Processes.size());
  Section S{"",
            {{{"cards per host", ">processes offloading",
               ">BLAS time of the busiest", ">wall time", ">speed-up"},
              {describeOutcome(J, Measured, 0)},
              "wall time"}}};
  for (uint64_t Cards = 1; Cards <= std::min<uint64_t>(MaxRanks, 4);
       Cards *= 2) {
    Estimate A;
    for (auto [P, Peers, Calls] : llvm::zip(J.Processes, Ranks, Workloads))
      A.add(predictProcess(P, Calls, Card.Rates, double(P.Cores),
                           std::ceil(double(Peers) / double(Cards)),
                           P.HasPinnedHeap));
    S.Tables[0].Rows.push_back(describeOutcome(J, A, Cards));
    if (Cards > 1)
      continue;
    S.Title = "Estimate of offload to " + Card.Device;
    describeRoutines(S, J, A);
    stateAssumptions(S.Notes, J, Card, MaxRanks);
  }
  return S;
}
