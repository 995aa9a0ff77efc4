//===- RenderTable.cpp - The statistics as a table ------------------------===//

#include "Report/Render.h"

#include "Blas/Scalapack.h"
#include "Support/Message.h"

#include <cinttypes>

using namespace accel;

static void append(std::string &List, const char *Separator,
                   const std::string &Item) {
  List.append(List.empty() ? "" : Separator).append(Item);
}

static std::string readableBytes(uint64_t Bytes) {
  constexpr std::array Units{"bytes", "KiB", "MiB", "GiB", "TiB"};
  size_t Unit = 0;
  for (; Bytes >= 10240 && Unit + 1 < Units.size(); ++Unit)
    Bytes = (Bytes + 512) / 1024;
  return format("%" PRIu64 " %s", Bytes, Units[Unit]);
}

static std::string tableOfSites(const Sites &All) {
  constexpr size_t Max = 10;
  std::vector<const SiteCounts *> Ranked = All.ranked();
  std::string Text =
      Ranked.empty()
          ? ""
          : "  routine      device        host     seconds  call site\n";
  for (const SiteCounts *S :
       std::span(Ranked).first(std::min(Ranked.size(), Max)))
    Text += format("  %-7s %11" PRIu64 " %11" PRIu64 " %11.6f  %s, %s%s\n",
                   Routines[S->Routine].Name.data(), S->DeviceCalls.load(),
                   S->HostCalls.load(), double(S->Nanoseconds) / 1e9,
                   printable(S->Function).c_str(), printable(S->File).c_str(),
                   S->Line ? format(":%u", S->Line).c_str() : "");
  if (Ranked.size() > Max)
    Text += format("  and %zu more sites, which ACCEL_REPORT=FILE lists\n",
                   Ranked.size() - Max);
  return Text;
}

static std::string tableOfDevices(const Statistics &Stats) {
  std::string Devices;
  for (const auto &Row : Stats.ByDevice)
    if (const auto *Device = Row.Name.get())
      append(Devices, ", ",
             format("device %d: %s", Device->Index, Device->Name.c_str()));
  if (Devices.empty())
    return "";
  std::string Text = "  " + Devices + "; " +
                     readableBytes(Stats.BytesToDevice) + " uploaded, " +
                     readableBytes(Stats.BytesFromDevice) + " downloaded\n";
  if (Stats.BytesCopiedByHost < Stats.BytesToDevice + Stats.BytesFromDevice ||
      Stats.HasPinnedHeap)
    Text += "  copied by the host: " + readableBytes(Stats.BytesCopiedByHost) +
            " of those; " + readableBytes(Stats.BytesRegistered) +
            " registered\n";
  if (const char *Problem = Stats.pinningProblem())
    Text += format("  some operands were staged, since %s\n", Problem);
  for (auto [Kind, How] :
       {std::pair(&Stats.Fingerprinted, "resident, by fingerprint"),
        {&Stats.Proved, "resident, by the compiler's proof"},
        {&Stats.InPlace, "migrated, and read in place"}})
    if (Kind->Operands)
      Text += format("  %s: %s in %" PRIu64 " operands\n", How,
                     readableBytes(Kind->Bytes).c_str(), Kind->Operands.load());
  return Text;
}

/// Empty if the time is trifling.
static std::string timeAtStake(uint64_t Nanoseconds, double Wall) {
  const double Seconds = double(Nanoseconds) / 1e9;
  if (isTrifling(Seconds, Wall))
    return "";
  // The locale must not choose the decimal point.
  return format("%" PRIu64 ".%02" PRIu64 " s, or %.0f%% of the run",
                Nanoseconds / 1000000000, Nanoseconds / 10000000 % 100,
                std::min(100 * Seconds / Wall, 100.0));
}

static std::string smallGemmHint(const Statistics &Stats, double Wall) {
  uint64_t Calls = 0, Nanoseconds = 0;
  for (const auto &Row : Stats.ByRoutine) {
    Calls += Row.SmallCandidates.Calls;
    Nanoseconds += Row.SmallCandidates.Nanoseconds;
  }
  const std::string Took = timeAtStake(Nanoseconds, Wall);
  if (Took.empty())
    return "";
  return format(
      "  hint: %" PRIu64 " small GEMMs would be faster with "
      "--accel-small-gemm, for the link or for accel run; they took %s\n",
      Calls, Took.c_str());
}

static std::string panelHint(const Statistics &Stats, double Wall) {
  const auto &[Calls, Nanoseconds] = Stats.NarrowPanels;
  const std::string Took = timeAtStake(Nanoseconds, Wall);
  if (Calls < scalapack::FewestNarrowPanels || Took.empty())
    return "";
  return format("  hint: %" PRIu64 " GEMMs look like ScaLAPACK's panels of %u; "
                "--accel-scalapack-panel=%u would make them fewer and larger; "
                "they took %s\n",
                Calls.load(), scalapack::StockPanel, scalapack::SuggestedPanel,
                Took.c_str());
}

static std::string heapHint(const Statistics &Stats, double Wall) {
  const std::string Saved = timeAtStake(Stats.NanosecondsForHeap, Wall);
  if (Saved.empty())
    return "";
  return "  hint: --accel-pinned-heap, for the link or for accel run, would "
         "spare the host its copying and save up to " +
         Saved + "\n";
}

std::string accel::renderTable(const Statistics &Stats,
                               const ReportSource &From) {
  const Rank &Self = From.Self;
  std::string Text = "accel: report" +
                     (Self.HasPeers ? format(" of rank %d", Self.Global) : "") +
                     "\n"
                     "  routine      device        host  why on the host\n";
  for (auto [Index, Row] : Stats.calledRoutines()) {
    std::string Why;
    for (size_t R = 0; R < Reasons.size(); ++R)
      if (uint64_t Count = Row->HostCalls[R])
        append(
            Why, "; ",
            format("%s (%" PRIu64 ")", Reasons[R].Explanation.data(), Count));
    Text += format("  %-7s %11" PRIu64 " %11" PRIu64 "%s%s\n",
                   Routines[Index].Name.data(), Row->DeviceCalls.load(),
                   Row->hostCalls(), Why.empty() ? "" : "  ", Why.c_str());
  }
  Text += tableOfSites(Stats.BySite);
  Text += tableOfDevices(Stats);
  if (const DeviceError *Problem = Stats.problem())
    Text += "  problem: " + Problem->text() + "\n";
  const double Wall = now() - secondsOf(From.Start);
  return Text + smallGemmHint(Stats, Wall) + panelHint(Stats, Wall) +
         heapHint(Stats, Wall);
}
