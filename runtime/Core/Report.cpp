//===- Report.cpp - The statistics as a table and as JSON -----------------===//

#include "Core/Report.h"

#include "Core/Message.h"

#include <cinttypes>
#include <vector>

using namespace accel;

constexpr int ReportFormat = 1;

/// Vendors' strings and paths have no stated encoding, so a byte outside ASCII
/// is written as the code point of that number. The result is always valid.
static std::string quote(std::string_view Text) {
  std::string Result = "\"";
  for (unsigned char C : Text) {
    if (C < ' ' || C > '~' || C == '"' || C == '\\')
      Result += format("\\u%04x", C);
    else
      Result += char(C);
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
  if (const auto *Device = Stats.Device.get())
    Text +=
        format("  device %d: %s; %s uploaded, %s downloaded\n", Device->Index,
               Device->Name.c_str(), readableBytes(Stats.BytesToDevice).c_str(),
               readableBytes(Stats.BytesFromDevice).c_str());
  if (const std::string *Problem = Stats.Problem.get())
    Text += "  problem: " + *Problem + "\n";
  return Text;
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

  Text += " \"routines\": [";
  Text +=
      joinRoutines(Stats, ",", [](const std::string &Name, const auto &Row) {
        std::string Why =
            joinReasons(Row, ", ", [](const ReasonInfo &R, uint64_t Count) {
              return quote(R.Name) + format(": %" PRIu64, Count);
            });
        return format("\n  {\"name\": \"%s\", \"device_calls\": %" PRIu64
                      ", \"host_calls\": %" PRIu64 ", \"host_reasons\": {%s}}",
                      Name.c_str(), Row.DeviceCalls.load(), Row.hostCalls(),
                      Why.c_str());
      });
  return Text + "]}\n";
}
