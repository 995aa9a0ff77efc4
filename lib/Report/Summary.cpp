//===- Summary.cpp - What there is to say about a job ---------------------===//

#include "Report/Summary.h"

#include "Blas/Scalapack.h"
#include "Model/Reason.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <set>

using namespace accel;
using namespace accel::report;
using llvm::formatv;

/// Adds a row to \p S for each of the largest entries of \p All by \p Weigh.
template <class Map, class Weight, class Function>
static void addLargest(Section &S, const Map &All, size_t MaxRows, Weight Weigh,
                       Function MakeRow) {
  std::vector<const typename Map::value_type *> Order;
  Order.reserve(All.size());
  for (const auto &Entry : All)
    Order.push_back(&Entry);
  size_t Shown = std::min(Order.size(), MaxRows);
  std::ranges::partial_sort(
      Order, Order.begin() + ptrdiff_t(Shown), [&](auto *X, auto *Y) {
        auto OfX = Weigh(X->second), OfY = Weigh(Y->second);
        return OfX != OfY ? OfX > OfY : X->first < Y->first;
      });
  for (auto *Entry : ArrayRef(Order).take_front(Shown))
    S.Tables.back().Rows.push_back(MakeRow(Entry->first, Entry->second));
  if (Shown < Order.size())
    S.Notes.push_back("And " + showCount(Order.size() - Shown) + " more.");
}

static auto weightOf(const Usage &U) {
  return std::pair(U.seconds(), U.calls());
}

static Table usageTable(std::vector<StringRef> Headings, bool IsTimed = true) {
  llvm::append_values(Headings, ">device calls", ">host calls");
  if (IsTimed)
    llvm::append_values(Headings, ">device time", ">host time", ">share");
  return {Headings, {}, IsTimed ? "time" : "calls"};
}

static Row usageRow(Strings Cells, const Usage &U, const Job &J,
                    bool IsTimed = true) {
  llvm::append_values(Cells, showCount(U.DeviceCalls), showCount(U.HostCalls));
  if (!IsTimed)
    return {Cells, {double(U.DeviceCalls), double(U.HostCalls)}};
  llvm::append_values(Cells, showSeconds(U.DeviceSeconds),
                      showSeconds(U.HostSeconds),
                      showShare(U.seconds(), J.Used.seconds()));
  return {Cells, {U.DeviceSeconds, U.HostSeconds}};
}

/// Whatever makes the sums less, or more, than the job's.
static void addCaveats(Strings &Notes, const Job &J) {
  auto Note = [&](size_t Count, StringRef Text) {
    if (Count)
      Notes.push_back(formatv("Note: {0} of {1} {2}.", showCount(Count),
                              showCount(J.Processes.size(), "report"), Text));
  };
  auto Lacking = [&](bool ProcessSummary::*Quality) {
    return std::ranges::count(J.Processes, false, Quality);
  };
  Note(
      Lacking(&ProcessSummary::IsFinal),
      "came before the process's exit, so later calls may be missing: it is "
      "running, was killed, or ended without exit handlers, as Go programs do");
  Note(Lacking(&ProcessSummary::IsTimed),
       "came from a release that recorded no times or shapes");
  Note(Lacking(&ProcessSummary::HasAllSites),
       "had no room for some call sites");

  std::set<uint64_t> Ranks, Sizes;
  size_t Repeats = 0;
  for (const ProcessSummary &P : J.Processes) {
    Repeats += P.Rank && !Ranks.insert(*P.Rank).second;
    if (P.Ranks)
      Sizes.insert(P.Ranks);
  }
  Note(Repeats,
       "had the rank of another: a forked child, a copy or another run");
  if (Sizes.size() > 1)
    Notes.emplace_back(
        "Note: these are reports of runs with different numbers of ranks.");
  else if (Sizes.size() == 1 && *Sizes.begin() > Ranks.size())
    Notes.push_back(formatv("Note: there is no report from {0} of {1}.",
                            showCount(*Sizes.begin() - Ranks.size()),
                            showCount(*Sizes.begin(), "rank")));
  else if (Ranks.size() > 1 && *Ranks.rbegin() >= Ranks.size())
    Notes.push_back(
        formatv("Note: there is no report from {0} below {1}.",
                showCount(*Ranks.rbegin() + 1 - Ranks.size(), "rank"),
                *Ranks.rbegin()));
  if (!J.Skipped.empty())
    Notes.push_back("Note: skipped " + showCount(J.Skipped.size(), "file") +
                    ".");
}

/// Says \p Text of some \p Calls, unless their time is trifling.
static void addHint(Strings &Notes, const Job &J, const Usage &Calls,
                    const Twine &Text) {
  double Wall = 0;
  for (const ProcessSummary &P : J.Processes)
    Wall += P.WallSeconds;
  const std::string Start =
      ("Hint: " + showCount(Calls.HostCalls) + " " + Text).str();
  // The first release's reports have no times.
  constexpr uint64_t ManyCalls = 100;
  if (!J.timedProcesses() && Calls.HostCalls >= ManyCalls)
    Notes.push_back(Start + ".");
  else if (!isTrifling(Calls.HostSeconds, Wall))
    Notes.push_back(formatv("{0}. They took {1}, or {2} of the wall time.",
                            Start, showSeconds(Calls.HostSeconds),
                            showShare(Calls.HostSeconds, Wall)));
}

static Section overview(const Job &J) {
  std::set<StringRef> Hosts;
  double Wall = 0;
  for (const ProcessSummary &P : J.Processes) {
    if (!P.Host.empty())
      Hosts.insert(P.Host);
    Wall += P.WallSeconds;
  }
  Section S{"accel report: " +
            showCount(J.Processes.size(), "process", "processes")};
  if (!Hosts.empty())
    S.Title += " on " + (Hosts.size() == 1 ? Hosts.begin()->str()
                                           : showCount(Hosts.size(), "host"));
  S.Notes.push_back(formatv("Calls: {0} on a device, {1} on the host",
                            showCount(J.Used.DeviceCalls),
                            showCount(J.Used.HostCalls)));
  if (J.timedProcesses()) {
    bool IsSum = J.Processes.size() > 1;
    S.Notes.push_back(formatv(
        "Time in them{0}: {1} on a device, {2} on the host; {3} of the wall "
        "time",
        IsSum ? ", summed" : "", showSeconds(J.Used.DeviceSeconds),
        showSeconds(J.Used.HostSeconds), showShare(J.Used.seconds(), Wall)));
    if (J.Used.seconds() > Wall)
      S.Notes.back() += ", since threads call at once";
    S.Notes.push_back((IsSum ? "Longest wall time: " : "Wall time: ") +
                      showSeconds(J.longestWall()));
  }
  addCaveats(S.Notes, J);
  if (J.NarrowPanels.HostCalls >= scalapack::FewestNarrowPanels)
    addHint(
        S.Notes, J, J.NarrowPanels,
        formatv("GEMMs look like ScaLAPACK's panels of {0}; "
                "--accel-scalapack-panel={1} would make them fewer and larger",
                scalapack::StockPanel, scalapack::SuggestedPanel));
  if (!isTrifling(J.SecondsForHeap, Wall))
    S.Notes.push_back(formatv(
        "Hint: --accel-pinned-heap would spare the host its copying, and save "
        "up to {0}, or {1} of the wall time.",
        showSeconds(J.SecondsForHeap), showShare(J.SecondsForHeap, Wall)));
  return S;
}

static Section byRoutine(const Job &J) {
  size_t Timed = J.timedProcesses();
  Section S{"By routine", {usageTable({"routine"}, Timed)}};
  if (Timed > 1)
    S.Tables[0].Headings.emplace_back(">max/mean");
  // Only a forged report has more routines than this.
  addLargest(
      S, J.Routines, 200, [](auto &Sum) { return weightOf(Sum.Used); },
      [&](const std::string &Name, const Job::PerRoutine &Sum) {
        Row R = usageRow({Name}, Sum.Used, J, Timed);
        if (Timed > 1)
          R.Cells.push_back(
              showRatio(Sum.MaxSeconds, Sum.Used.seconds() / double(Timed)));
        return R;
      });
  return S;
}

static Section byReason(const Job &J) {
  Section S{"Why calls stayed on the host",
            {{{"reason", ">calls", "routines", "meaning"}, {}, "calls"}}};
  auto Total = [](const std::map<std::string, Count> &ByRoutine) {
    Count Sum;
    for (const auto &Entry : ByRoutine)
      Sum += Entry.second;
    return Sum.Value;
  };
  addLargest(
      S, J.Reasons, 2 * Reasons.size(), Total,
      [&](const std::string &Name, const auto &ByRoutine) {
        Strings Names;
        Names.reserve(ByRoutine.size());
        for (const auto &Entry : ByRoutine)
          Names.push_back(Entry.first);
        const auto *Known = std::ranges::find(Reasons, Name, &ReasonInfo::Name);
        return Row{
            {Name, showCount(Total(ByRoutine)), listSome(Names, 3),
             std::string(Known == Reasons.end() ? "" : Known->Explanation)},
            {0, double(Total(ByRoutine))}};
      });
  addHint(S.Notes, J, J.SmallGemms,
          "small GEMMs would be faster with --accel-small-gemm, for the link "
          "or for accel run");
  return S;
}

static Section bySize(const Job &J) {
  Section S{"By size", {usageTable({">cube root of mnk"})}};
  S.Tables[0].Rows.reserve(J.Sizes.size());
  for (const auto &[Class, Used] : J.Sizes)
    S.Tables[0].Rows.push_back(
        usageRow({formatv("{0:F0} to {1:F0}", Class ? std::exp2(Class) : 0,
                          std::exp2(Class + 1) - 1)},
                 Used, J));
  return S;
}

static Section byShape(const Job &J, size_t MaxRows) {
  Section S{"By shape", {usageTable({"routine", "flags", ">m", ">n", ">k"})}};
  bool HasRanges = false;
  addLargest(S, J.Shapes, MaxRows, weightOf,
             [&](const ShapeKey &Of, const Usage &U) {
               auto Show = [&](uint64_t Size) -> std::string {
                 if (Of.Folded == ShapeKey::Mixed)
                   return "any";
                 return Of.Folded == ShapeKey::Exact || Size < 2
                            ? std::to_string(Size)
                            : formatv("{0}-{1}", Size, 2 * Size - 1).str();
               };
               HasRanges |= Of.Folded != ShapeKey::Exact;
               auto [M, N, K] = Of.Sizes;
               return usageRow(
                   {Of.Routine, Of.Flags, Show(M), Show(N), Show(K)}, U, J);
             });
  if (HasRanges)
    S.Notes.emplace_back(
        "A range stands for shapes that were too many to have a row each.");
  return S;
}

static Section bySite(const Job &J, size_t MaxRows) {
  Section S{"By call site",
            {{{"routine", ">device calls", ">host calls", ">time", "call site"},
              {},
              "time"}}};
  addLargest(
      S, J.Sites, MaxRows, [](const SiteUsage &U) { return U.Seconds; },
      [](const Site &At, const SiteUsage &U) {
        std::string Where = At.Function + ", " + At.File;
        if (At.Line)
          Where += ":" + std::to_string(At.Line);
        return Row{{At.Routine, showCount(U.DeviceCalls),
                    showCount(U.HostCalls), showSeconds(U.Seconds), Where},
                   {.Other = U.Seconds}};
      });
  return S;
}

static Section byDevice(const Job &J, size_t MaxRows) {
  Section S{"Devices", {{{">cards", ">processes", ">calls", "device"}}}};
  addLargest(
      S, J.Devices, MaxRows, [](auto &Sum) { return Sum.Calls.Value; },
      [](const std::string &Name, const Job::PerDevice &Sum) {
        return Row{{Sum.Cards.empty() ? "?" : showCount(Sum.Cards.size()),
                    showCount(Sum.Processes), showCount(Sum.Calls), Name}};
      });

  const Traffic &T = J.Moved;
  Table Bytes{{"operands", ">size"}, {}, "bytes"};
  for (auto [Name, Amount] :
       {std::pair("uploaded", T.Uploaded),
        {"downloaded", T.Downloaded},
        {"of both, copied by the host", T.CopiedByHost},
        {"saved: resident, by fingerprint", T.Fingerprinted},
        {"saved: resident, by proof", T.Proved},
        {"saved: read in place", T.InPlace}})
    if (Amount || Bytes.Rows.size() < 2)
      Bytes.Rows.push_back(
          {{Name, showBytes(double(Amount))}, {.Other = double(Amount)}});
  S.Tables.push_back(Bytes);
  double Saved = double(T.Fingerprinted) + double(T.Proved) + double(T.InPlace);
  S.Notes.push_back(formatv("Residency saved {0} of uploads, or {1}.",
                            showBytes(Saved),
                            showShare(Saved, Saved + double(T.Uploaded))));
  return S;
}

static Section problems(const Job &J, size_t MaxRows) {
  Section S{"Problems", {{{">processes", "the first problem in each"}}}};
  addLargest(
      S, J.Problems, MaxRows, [](Count Had) { return Had.Value; },
      [](const std::string &Text, Count Had) {
        return Row{{showCount(Had), Text}};
      });
  return S;
}

Document report::summarize(const Job &J, size_t MaxRows) {
  Document Sections{overview(J)};
  for (const Section &S :
       std::array{problems(J, MaxRows), byRoutine(J), byReason(J), bySize(J),
                  byShape(J, MaxRows), bySite(J, MaxRows), byDevice(J, MaxRows),
                  describeBalance(J)})
    if (!S.Tables[0].Rows.empty())
      Sections.push_back(S);
  return Sections;
}
