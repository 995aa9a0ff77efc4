//===- SavedProfile.cpp - What accel bench has measured -------------------===//

#include "Model/SavedProfile.h"

#include "Support/Json.h"
#include "Support/Message.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fcntl.h>
#include <unistd.h>

using namespace accel;

constexpr int Format = 1;
constexpr size_t MaxBytes = 64 << 10;

template <class Saved> static auto numbersOf(Saved &P) {
  return std::array{std::pair{"device_single_flops", &P.Device.SingleFlops},
                    std::pair{"device_double_flops", &P.Device.DoubleFlops},
                    std::pair{"device_memory_rate", &P.Device.MemoryRate},
                    std::pair{"link_rate", &P.Device.LinkRate},
                    std::pair{"copy_latency", &P.Device.CopyLatency},
                    std::pair{"launch_latency", &P.Device.LaunchLatency},
                    std::pair{"start_up_seconds", &P.StartUp},
                    std::pair{"pack_rate", &P.Device.PackRate},
                    std::pair{"hash_rate", &P.Device.HashRate},
                    std::pair{"pack_threads", &P.Threads},
                    std::pair{"host_single_flops", &P.Host.SingleFlops},
                    std::pair{"host_double_flops", &P.Host.DoubleFlops},
                    std::pair{"host_memory_rate", &P.Host.MemoryRate},
                    std::pair{"host_cores", &P.Cores}};
}

/// The first release saved none of these.
template <class Saved> static auto optionalNumbersOf(Saved &P) {
  return std::array{std::pair{"link_duplex", &P.Device.Duplex},
                    std::pair{"add_rate", &P.Device.AddRate},
                    std::pair{"register_rate", &P.Device.RegisterRate}};
}

std::string SavedProfile::serialize() const {
  json::Value All = json::Value::object("\n ");
  All.add("profile_format", Format)
      .add("device", json::Value::verbatim(QuotedDevice));
  for (auto [Name, Number] : numbersOf(*this))
    All.add(Name, {*Number, 4});
  for (auto [Name, Number] : optionalNumbersOf(*this))
    All.add(Name, {*Number, 4});
  return All.text() + "\n";
}

/// Reads at most one byte more than MaxBytes.
static std::optional<std::string> readStart(const std::string &Path) {
  int File = open(Path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (File < 0)
    return std::nullopt;
  std::string Text(MaxBytes + 1, '\0');
  ssize_t Length = ::read(File, Text.data(), Text.size());
  int Cause = errno;
  close(File);
  errno = Cause;
  return Length < 0 ? std::nullopt : std::optional(Text.substr(0, Length));
}

static bool readNumber(const std::map<std::string, json::Literal> &Members,
                       const char *Name, double &Value, std::string &Problem) {
  const auto Found = Members.find(Name);
  if (Found == Members.end()) {
    Problem = format("\"%s\" is missing or misspelt", Name);
    return false;
  }
  const std::string_view Given = Found->second.Text;
  auto [End, Error] = std::from_chars(Given.begin(), Given.end(), Value);
  // A time may be zero, but the model divides by it.
  const std::string_view Kind = Name;
  if (Value == 0 && (Kind.ends_with("seconds") || Kind.ends_with("latency")))
    Value = 1e-12;
  if (Error == std::errc() && End == Given.end() && Value >= 1e-12 &&
      Value <= 1e20)
    return true;
  Problem =
      format("line %zu: \"%s\" is %.40s, and not a plain number from "
             "1e-12 to 1e20",
             Found->second.Line, Name, printable(Found->second.Text).c_str());
  return false;
}

std::optional<SavedProfile> SavedProfile::read(const std::string &Path,
                                               std::string &Problem) {
  auto Fail = [&](std::string Why) {
    Problem = std::move(Why);
    return std::nullopt;
  };
  std::optional<std::string> Text = readStart(Path);
  if (!Text)
    return Fail(std::strerror(errno));
  if (Text->size() > MaxBytes)
    return Fail("it is larger than 64 KiB, which no profile is");
  if (Text->find('\0') != std::string::npos)
    return Fail("it is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  if (Text->find("profile_format") == std::string::npos)
    return Fail("it has no \"profile_format\", so it is not a profile");
  // Some editors on Windows start a file with a byte-order mark.
  auto Members = json::parseFlatObject(
      std::string_view(*Text).substr(Text->starts_with("\xef\xbb\xbf") ? 3 : 0),
      Problem);
  if (!Members)
    return std::nullopt;
  double Number = 0;
  if (!readNumber(*Members, "profile_format", Number, Problem))
    return std::nullopt;
  if (Number != Format)
    return Fail("it has format " + Members->at("profile_format").Text +
                ", and this accel reads " + std::to_string(Format));

  SavedProfile Result;
  for (auto [Name, Value] : numbersOf(Result))
    if (!readNumber(*Members, Name, *Value, Problem))
      return std::nullopt;
  Result.Device.AddRate = Result.Device.PackRate * Profile::AddingShare;
  for (auto [Name, Value] : optionalNumbersOf(Result)) {
    if (Members->contains(Name) && !readNumber(*Members, Name, *Value, Problem))
      return std::nullopt;
    Members->erase(Name);
  }
  if (Result.Device.Duplex < 1 || Result.Device.Duplex > 2)
    return Fail("\"link_duplex\" is not a number from 1 to 2");
  if (Members->contains("device_memory") &&
      !readNumber(*Members, "device_memory", Result.DeviceMemory.emplace(),
                  Problem))
    return std::nullopt;
  Result.QuotedDevice = (*Members)["device"].Text;
  Result.QuotedSource = (*Members)["source"].Text;
  for (const char *Name :
       {"profile_format", "device", "device_memory", "source"})
    Members->erase(Name);
  for (auto [Name, Value] : numbersOf(Result))
    Members->erase(Name);
  for (const auto &Member : *Members)
    Result.Unknown.push_back(Member.first);
  Result.Host.Cores = int(std::clamp(Result.Cores, 1.0, 1e6));
  return Result;
}
