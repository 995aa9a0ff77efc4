//===- RenderJson.cpp - The statistics as JSON ----------------------------===//

#include "Report/Render.h"

#include "Support/Json.h"

#include <algorithm>
#include <cstring>
#include <unistd.h>

using namespace accel;
using json::Value;
using std::chrono::nanoseconds;

constexpr int ReportFormat = 1;

static Value jsonOfDevices(const Statistics &Stats) {
  Value All = Value::array();
  for (const auto &Row : Stats.ByDevice)
    if (const auto *Device = Row.Name.get())
      All.add(Value::object()
                  .add("index", Device->Index)
                  .add("name", Device->Name)
                  .add("calls", Row.Calls)
                  .add("pci", Device->Address));
  return All;
}

static Value jsonOfResidency(const Statistics &Stats) {
  Value All = Value::object();
  for (auto [Kind, Name] : {std::pair(&Stats.Fingerprinted, "fingerprinted"),
                            {&Stats.Proved, "proved"},
                            {&Stats.InPlace, "in_place"}})
    All.add(Name + std::string("_hits"), Kind->Operands)
        .add(Name + std::string("_bytes"), Kind->Bytes);
  return All.add("hashed_bytes", Stats.BytesHashed);
}

static Value jsonOfSite(const SiteCounts &S) {
  return Value::object()
      .add("routine", Routines[S.Routine].Name)
      .add("function", S.Function)
      .add("file", S.File)
      .add("line", S.Line)
      .add("device_calls", S.DeviceCalls)
      .add("host_calls", S.HostCalls)
      .add("seconds", nanoseconds(S.Nanoseconds));
}

static Value jsonOfReuse(const Shapes::ReuseSums<uint64_t> &Sums) {
  Value All = Value::object();
  for (auto [Kind, Name] :
       {std::pair(&Sums.Unchanged, "_unchanged"), {&Sums.FeedsLater, "_feeds"}})
    for (Operand Op : AllMatrices)
      if (const uint64_t Sum = (*Kind)[Op])
        All.add(char('a' + Op) + std::string(Name),
                {std::min(double(Sum) / 1000 / double(Sums.Calls), 1.0), 4});
  return All;
}

/// A row has only the members that say something, since ranks multiply them.
static Value jsonOfShape(const Shapes::Total &Row) {
  const auto &[Sizes, Flags, ReadsOutput, IsHostOnly, Batch] = Row.Shape;
  Value All = Value::object();
  All.add("routine", Routines[Row.Routine].Name)
      .add("m", Sizes[0])
      .add("n", Sizes[1])
      .add("k", Sizes[2])
      .add("flags",
           std::string(Flags.data(), strnlen(Flags.data(), Flags.size())));
  if (ReadsOutput)
    All.add("reads_output", true);
  if (IsHostOnly)
    All.add("host_only", true);
  if (Batch.Members > 1)
    All.add("members", Batch.Members);
  for (Operand Op : {OpA, OpB})
    if (Batch.Shares[Op])
      All.add(char('a' + Op) + std::string("_shared"), true);
  if (Row.Depth)
    All.add("depth", int(Row.Depth));
  if (Row.NestedNanoseconds)
    All.add("nested_seconds", nanoseconds(Row.NestedNanoseconds));
  if (std::ranges::max(Row.Reused.Unchanged) > 0)
    All.add("reuse", jsonOfReuse(Row.Reused));
  if (Row.Folded != Shapes::Fold::None)
    All.add("folded", Row.Folded == Shapes::Fold::Near ? "near" : "mixed");
  for (auto [Used, Place] :
       {std::pair(Row.OnDevice, "device"), {Row.OnHost, "host"}})
    if (Used.Calls)
      All.add(Place + std::string("_calls"), Used.Calls)
          .add(Place + std::string("_seconds"), nanoseconds(Used.Nanoseconds));
  return All;
}

/// A routine's time is that of its shapes, which saves each call a counter.
static Value jsonOfRoutine(size_t Index, const Statistics::PerRoutine &Row,
                           std::span<const Shapes::Total> ByShape) {
  Value Why = Value::object();
  for (size_t R = 0; R < Reasons.size(); ++R)
    if (Row.HostCalls[R])
      Why.add(Reasons[R].Name, Row.HostCalls[R]);
  uint64_t OnDevice = 0, OnHost = 0;
  for (const Shapes::Total &Each : ByShape) {
    OnDevice += Each.Routine == Index ? Each.OnDevice.Nanoseconds : 0;
    OnHost += Each.Routine == Index ? Each.OnHost.Nanoseconds : 0;
  }
  return Value::object()
      .add("name", Routines[Index].Name)
      .add("device_calls", Row.DeviceCalls)
      .add("host_calls", Row.hostCalls())
      .add("host_reasons", Why)
      .add("batched_calls", Row.BatchedCalls)
      .add("small_gemm_candidates", Row.SmallCandidates.Calls)
      .add("small_gemm_seconds", nanoseconds(Row.SmallCandidates.Nanoseconds))
      .add("device_seconds", nanoseconds(OnDevice))
      .add("host_seconds", nanoseconds(OnHost));
}

std::string accel::renderJson(const Statistics &Stats, const ReportSource &From,
                              bool IsFinal) {
  Value All = Value::object("\n ");
  All.add("format", ReportFormat)
      .add("final", IsFinal)
      .add("rank", From.Self.Global)
      .add("host", From.Host)
      .add("pid", getpid())
      .add("ranks", From.Self.Count)
      .add("ranks_on_host", From.Self.LocalCount)
      .add("cores", From.Cores)
      .add("wall_seconds", Clock::now() - From.Start)
      .add("bytes_to_device", Stats.BytesToDevice)
      .add("bytes_from_device", Stats.BytesFromDevice)
      .add("bytes_copied_by_host", Stats.BytesCopiedByHost)
      .add("bytes_registered", Stats.BytesRegistered)
      .add("devices", jsonOfDevices(Stats))
      .add("residency", jsonOfResidency(Stats));
  if (Stats.NarrowPanels.Calls)
    All.add("scalapack_narrow_panels", Stats.NarrowPanels.Calls)
        .add("scalapack_narrow_panel_seconds",
             nanoseconds(Stats.NarrowPanels.Nanoseconds));
  if (Stats.HasPinnedHeap)
    All.add("pinned_heap", true);
  if (Stats.NanosecondsForHeap)
    All.add("pinned_heap_seconds", nanoseconds(Stats.NanosecondsForHeap));
  if (const char *Problem = Stats.pinningProblem())
    All.add("pinning_problem", std::string(Problem));
  if (const DeviceError *Problem = Stats.problem())
    All.add("problem", Problem->text());

  Value BySite = Value::array(), ByShape = BySite, ByRoutine = BySite;
  for (const SiteCounts *S : Stats.BySite.ranked())
    BySite.add(jsonOfSite(*S));
  const std::vector<Shapes::Total> Totals = Stats.ByShape.totals();
  for (const Shapes::Total &Row : Totals)
    ByShape.add(jsonOfShape(Row));
  for (auto [Index, Row] : Stats.calledRoutines())
    ByRoutine.add(jsonOfRoutine(Index, *Row, Totals));
  All.add("sites_complete", !Stats.BySite.hasOverflowed())
      .add("sites", BySite)
      .add("shapes", ByShape)
      .add("routines", ByRoutine);
  return All.text() + "\n";
}
