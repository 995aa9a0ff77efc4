//===- Report.cpp - The statistics as a table and as JSON -----------------===//

#include "Core/Report.h"

#include "Core/Message.h"

#include <bit>
#include <cinttypes>
#include <vector>

using namespace accel;

constexpr int ReportFormat = 1;

/// The length of the UTF-8 sequence at the start of \p Text, or 0 if it is not
/// a valid one of several bytes.
static size_t sequenceLength(std::string_view Text) {
  size_t Length = std::countl_one(uint8_t(Text[0]));
  if (Length < 2 || Length > 4 || Length > Text.size())
    return 0;
  uint32_t Point = uint8_t(Text[0]) & (0x7f >> Length);
  for (unsigned char C : Text.substr(1, Length - 1)) {
    if (C >> 6 != 2)
      return 0;
    Point = Point << 6 | (C & 0x3f);
  }
  constexpr uint32_t Least[] = {0x80, 0x800, 0x10000};
  bool IsSurrogate = Point >> 11 == 0xd800 >> 11;
  return Point >= Least[Length - 2] && Point <= 0x10ffff && !IsSurrogate
             ? Length
             : 0;
}

/// Names and paths have no stated encoding, so a byte that is not part of UTF-8
/// is written as the code point of that number. The result is always valid.
static std::string quote(std::string_view Text) {
  std::string Result = "\"";
  for (size_t Length = 0; !Text.empty(); Text.remove_prefix(Length)) {
    unsigned char C = Text[0];
    Length = std::max<size_t>(sequenceLength(Text), 1);
    if (Length == 1 && (C < ' ' || C > '~' || C == '"' || C == '\\'))
      Result += format("\\u%04x", C);
    else
      Result += Text.substr(0, Length);
  }
  return Result + '"';
}

static std::string join(const std::vector<std::string> &Items,
                        std::string_view Separator) {
  std::string Result;
  for (const std::string &Item : Items)
    Result.append(Result.empty() ? "" : Separator).append(Item);
  return Result;
}

/// Renders each reason that kept a call of the routine on the host.
template <class Function>
static std::string joinReasons(const Statistics::PerRoutine &Row,
                               std::string_view Separator, Function Render) {
  std::vector<std::string> Items;
  for (size_t R = 0; R < Reasons.size(); ++R)
    if (uint64_t Count = Row.HostCalls[R])
      Items.push_back(Render(Reasons[R], Count));
  return join(Items, Separator);
}

/// Renders each routine that was called.
template <class Function>
static std::string joinRoutines(const Statistics &Stats,
                                std::string_view Separator, Function Render) {
  std::vector<std::string> Items;
  for (size_t R = 0; R < Routines.size(); ++R)
    if (const auto &Row = Stats.ByRoutine[R];
        Row.DeviceCalls || Row.hostCalls())
      Items.push_back(Render(std::string(Routines[R].Name), Row));
  return join(Items, Separator);
}

static std::string readableBytes(uint64_t Bytes) {
  constexpr std::array Units{"bytes", "KiB", "MiB", "GiB", "TiB"};
  size_t Unit = 0;
  for (; Bytes >= 10240 && Unit + 1 < Units.size(); ++Unit)
    Bytes = (Bytes + 512) / 1024;
  return format("%" PRIu64 " %s", Bytes, Units[Unit]);
}

/// Text from the program, made safe for a terminal.
static std::string printable(std::string Text) {
  for (char &C : Text)
    if (uint8_t(C) < ' ' || C == 0x7f)
      C = '?';
  return Text;
}

static std::string tableOfSites(const Sites &All) {
  constexpr size_t Most = 10;
  std::vector<const SiteCounts *> Ranked = All.ranked();
  std::string Text =
      Ranked.empty()
          ? ""
          : "  routine      device        host     seconds  call site\n";
  for (const SiteCounts *S :
       std::span(Ranked).first(std::min(Ranked.size(), Most)))
    Text += format("  %-7s %11" PRIu64 " %11" PRIu64 " %11.6f  %s, %s%s\n",
                   Routines[S->Routine].Name.data(), S->DeviceCalls.load(),
                   S->HostCalls.load(), double(S->Nanoseconds) / 1e9,
                   printable(S->Function).c_str(), printable(S->File).c_str(),
                   S->Line ? format(":%u", S->Line).c_str() : "");
  if (Ranked.size() > Most)
    Text += format("  and %zu more sites, which ACCEL_REPORT=FILE lists\n",
                   Ranked.size() - Most);
  return Text;
}

static std::string smallGemmHint(const Statistics &Stats) {
  // Fewer calls than this have nothing to gain.
  constexpr uint64_t Fewest = 100;
  uint64_t Calls = 0;
  for (const auto &Row : Stats.ByRoutine)
    Calls += Row.SmallCandidates;
  if (Calls < Fewest)
    return "";
  return format("  hint: %" PRIu64
                " small GEMMs would be faster if the program "
                "were linked with --accel-small-gemm\n",
                Calls);
}

static std::string jsonOfSites(const Sites &All) {
  std::vector<std::string> Items;
  for (const SiteCounts *S : All.ranked())
    Items.push_back(
        format("\n  {\"routine\": \"%s\", \"function\": %s, \"file\": %s, "
               "\"line\": %u, "
               "\"device_calls\": %" PRIu64 ", \"host_calls\": %" PRIu64
               ", \"seconds\": %" PRIu64 "e-9}",
               Routines[S->Routine].Name.data(), quote(S->Function).c_str(),
               quote(S->File).c_str(), S->Line, S->DeviceCalls.load(),
               S->HostCalls.load(), S->Nanoseconds.load()));
  return format(" \"sites_complete\": %s,\n \"sites\": [",
                All.hasOverflowed() ? "false" : "true") +
         join(Items, ",") + "],\n";
}

std::string accel::renderTable(const Statistics &Stats) {
  std::string Text = "accel: report\n"
                     "  routine      device        host  why on the host\n";
  Text += joinRoutines(Stats, "", [](const std::string &Name, const auto &Row) {
    std::string Why =
        joinReasons(Row, "; ", [](const ReasonInfo &R, uint64_t Count) {
          return std::string(R.Explanation) + format(" (%" PRIu64 ")", Count);
        });
    return format("  %-7s %11" PRIu64 " %11" PRIu64 "%s%s\n", Name.c_str(),
                  Row.DeviceCalls.load(), Row.hostCalls(),
                  Why.empty() ? "" : "  ", Why.c_str());
  });
  Text += tableOfSites(Stats.BySite);
  if (const auto *Device = Stats.Device.get())
    Text +=
        format("  device %d: %s; %s uploaded, %s downloaded\n", Device->Index,
               Device->Name.c_str(), readableBytes(Stats.BytesToDevice).c_str(),
               readableBytes(Stats.BytesFromDevice).c_str());
  if (const std::string *Problem = Stats.Problem.get())
    Text += "  problem: " + *Problem + "\n";
  return Text + smallGemmHint(Stats);
}

std::string accel::renderJson(const Statistics &Stats) {
  std::string Text = format(
      "{\"format\": %d,\n \"bytes_to_device\": %" PRIu64
      ",\n \"bytes_from_device\": %" PRIu64 ",\n \"devices\": [",
      ReportFormat, Stats.BytesToDevice.load(), Stats.BytesFromDevice.load());
  if (const auto *Device = Stats.Device.get())
    Text +=
        format("{\"index\": %d, \"name\": %s, \"calls\": %" PRIu64 "}",
               Device->Index, quote(Device->Name).c_str(), Stats.deviceCalls());
  Text += "],\n";
  if (const std::string *Problem = Stats.Problem.get())
    Text += " \"problem\": " + quote(*Problem) + ",\n";

  Text += jsonOfSites(Stats.BySite) + " \"routines\": [";
  Text +=
      joinRoutines(Stats, ",", [](const std::string &Name, const auto &Row) {
        std::string Why =
            joinReasons(Row, ", ", [](const ReasonInfo &R, uint64_t Count) {
              return quote(R.Name) + format(": %" PRIu64, Count);
            });
        return format("\n  {\"name\": \"%s\", \"device_calls\": %" PRIu64
                      ", \"host_calls\": %" PRIu64
                      ", \"host_reasons\": {%s}, \"batched_calls\": %" PRIu64
                      ", \"small_gemm_candidates\": %" PRIu64 "}",
                      Name.c_str(), Row.DeviceCalls.load(), Row.hostCalls(),
                      Why.c_str(), Row.BatchedCalls.load(),
                      Row.SmallCandidates.load());
      });
  return Text + "]}\n";
}
