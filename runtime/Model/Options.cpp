//===- Options.cpp - The run-time options ---------------------------------===//

#include "Model/Options.h"

#include "Thunk/Words.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

using namespace accel;

static std::string_view trim(std::string_view Text) {
  Text.remove_prefix(std::min(Text.find_first_not_of(Blanks), Text.size()));
  return Text.substr(0, Text.find_last_not_of(Blanks) + 1);
}

static std::string lower(std::string_view Text) {
  std::string Result(Text);
  for (char &C : Result)
    if (C >= 'A' && C <= 'Z')
      C += 'a' - 'A';
  return Result;
}

/// Sets \p Field to the position of \p Text among \p Words.
template <class T>
static bool parseWord(std::string_view Text,
                      std::initializer_list<std::string_view> Words, T &Field) {
  const auto *Found = std::ranges::find(Words, lower(Text));
  if (Found != Words.end())
    Field = T(Found - Words.begin());
  return Found != Words.end();
}

template <class T> static bool parseMode(std::string_view Text, T &Field) {
  return parseWord(meansNo(std::string(Text).c_str()) ? "off" : Text,
                   {"auto", "off", "always"}, Field);
}

static bool parseSwitch(std::string_view Text, bool &Field) {
  const std::string Value(Text);
  Field = meansYes(Value.c_str());
  return Field || meansNo(Value.c_str());
}

static bool parseThreshold(std::string_view Text, Options &O) {
  uint64_t Value = 0;
  auto [End, Error] = std::from_chars(Text.begin(), Text.end(), Value);
  if (Error != std::errc() || End != Text.end())
    return false;
  O.Threshold = Value;
  return true;
}

static bool parseMemory(std::string_view Text,
                        std::optional<MemoryCap> &Field) {
  double Amount = 0;
  auto [End, Error] = std::from_chars(Text.begin(), Text.end(), Amount,
                                      std::chars_format::fixed);
  if (Error != std::errc() || !std::isfinite(Amount) || Amount <= 0)
    return false;
  std::string Unit = lower(trim({End, Text.end()}));
  if (Unit == "%") {
    if (Amount <= 100)
      Field = {Amount, true};
    return Amount <= 100;
  }
  for (std::string Prefix : {"", "k", "m", "g", "t"}) {
    if (Unit == Prefix || Unit == Prefix + "b" || Unit == Prefix + "ib") {
      Field = {Amount, false};
      return true;
    }
    Amount *= 1024;
  }
  return false;
}

static bool parsePinnedMemory(std::string_view Text, Options &O) {
  const std::string Word = lower(Text);
  const size_t Zeros = Word.find_first_not_of("0.");
  std::optional<MemoryCap> Cap;
  if (Word == "none" || meansNo(Word.c_str()) ||
      (Zeros > 0 && Zeros < Word.size() && !std::isdigit(Word[Zeros]) &&
       parseMemory("1" + Word.substr(Zeros), Cap))) {
    O.PinnedMemory = {0, false};
    return true;
  }
  // A few bytes can only be a number whose unit has been left out.
  if (!parseMemory(Text, Cap) || Cap->bytesOf(0x1p60) < 1 << 20)
    return false;
  O.PinnedMemory = Cap;
  return true;
}

static bool parseRoutines(std::string_view Text, Options &O) {
  decltype(O.Excluded) Named, Negated;
  while (!Text.empty()) {
    size_t End = std::min(Text.find_first_of(", "), Text.size());
    std::string Name = lower(Text.substr(0, End));
    Text.remove_prefix(std::min(End + 1, Text.size()));
    if (Name.empty())
      continue;
    bool Negate = Name.starts_with('-');
    const auto *Found = std::ranges::find(Routines, Name.substr(Negate ? 1 : 0),
                                          &Routine::Name);
    if (Found == Routines.end())
      return false;
    (Negate ? Negated : Named).set(Found - Routines.begin());
  }
  O.Excluded = Named.any() ? ~Named | Negated : Negated;
  return true;
}

static bool parseDevices(std::string_view Text, Options &O) {
  std::vector<int> Named;
  for (Text = lower(Text) == "all" ? "" : Text; !Text.empty();) {
    int Index = 0;
    auto [End, Error] = std::from_chars(Text.begin(), Text.end(), Index);
    Text = trim({End, Text.end()});
    if (Error != std::errc() || Index < 0 || std::ranges::count(Named, Index))
      return false;
    Named.push_back(Index);
    Text = trim(Text.substr(Text.starts_with(',') ? 1 : 0));
  }
  O.Devices = Named;
  return true;
}

/// Whoever writes one of these does not mean a file of that name.
static bool parseFileName(std::string_view Text, std::string &Field) {
  bool Mistake = false;
  if (parseSwitch(Text, Mistake) ||
      parseWord(Text, {"stdout", "stderr"}, Mistake))
    return false;
  Field = Text;
  return true;
}

namespace {

struct OptionRow {
  std::string_view Name;
  std::string_view Expected;
  bool (*Parse)(std::string_view Text, Options &O);
};

} // namespace

/// Makes a row's parser of \p Parse, which sets just one field.
template <auto Parse, auto Field>
static bool into(std::string_view Text, Options &O) {
  return Parse(Text, O.*Field);
}

constexpr OptionRow Rows[] = {
    {"ACCEL_OFFLOAD", "auto, off or always",
     into<parseMode<OffloadMode>, &Options::Offload>},
    {"ACCEL_THRESHOLD", "a whole number", parseThreshold},
    {"ACCEL_ROUTINES",
     "routines that accel catches, such as dgemm,ztrsm or -zheevd",
     parseRoutines},
    {"ACCEL_BACKEND", "",
     [](std::string_view Text, Options &O) {
       O.BackendKey = Text;
       return true;
     }},
    {"ACCEL_DEVICES", "different device numbers, such as 0,2", parseDevices},
    {"ACCEL_RESIDENCY", "auto, off or always",
     into<parseMode<ResidencyMode>, &Options::Residency>},
    {"ACCEL_DEVICE_MEMORY", "an amount such as 64M, 8G or 50%",
     into<parseMemory, &Options::DeviceMemory>},
    {"ACCEL_PINNED_MEMORY", "0, or an amount such as 64M, 8G or 50%",
     parsePinnedMemory},
    {"ACCEL_REQUIRE_DEVICE", "0 or 1",
     into<parseSwitch, &Options::RequireDevice>},
    {"ACCEL_VERIFY", "0 or 1", into<parseSwitch, &Options::Verify>},
    {"ACCEL_REPORT", "stderr or a file name",
     [](std::string_view Text, Options &O) {
       if (lower(Text) != "stderr")
         return parseFileName(Text, O.Report);
       O.Report = "stderr";
       return true;
     }},
    {"ACCEL_TRACE", "a file name", into<parseFileName, &Options::Trace>},
    {"ACCEL_PROFILE", "a file that accel bench has written",
     into<parseFileName, &Options::Profile>},
};

static size_t editDistance(std::string_view From, std::string_view To) {
  std::vector<size_t> Row(To.size() + 1);
  std::iota(Row.begin(), Row.end(), 0);
  for (char C : From) {
    size_t Diagonal = Row[0]++;
    for (size_t J = 1; J < Row.size(); ++J) {
      size_t Replaced = Diagonal + (C == To[J - 1] ? 0 : 1);
      Diagonal = Row[J];
      Row[J] = std::min({Replaced, Row[J] + 1, Row[J - 1] + 1});
    }
  }
  return Row.back();
}

Options accel::parseOptions(const char *const *Environment,
                            std::vector<std::string> &Warnings) {
  Options Result;
  for (; Environment && *Environment; ++Environment) {
    std::string_view Entry = *Environment;
    size_t Equals = Entry.find('=');
    Result.IsAdvising |= Entry.substr(0, Equals) == AdviseHandover;
    if (!Entry.starts_with("ACCEL_") || Equals == std::string_view::npos)
      continue;
    std::string Name(Entry.substr(0, Equals));
    std::string Value(trim(Entry.substr(Equals + 1)));

    // Sites have variables such as ACCEL_ROOT, so only a near miss is named.
    for (const OptionRow &Row : Rows) {
      if (Name == Row.Name && !Value.empty() && !Row.Parse(Value, Result))
        Warnings.push_back(std::string("ignoring ")
                               .append(Name + "=" += Value)
                               .append(": expected ")
                               .append(Row.Expected));
      if (Name != Row.Name && editDistance(Name, Row.Name) <= 2)
        Warnings.push_back(("ignoring " + Name + ": did you mean ")
                               .append(Row.Name)
                               .append("?"));
    }
  }
  if (!Result.Trace.empty() && Result.Trace == Result.Report) {
    Warnings.emplace_back(
        "ignoring ACCEL_TRACE: it names the same file as ACCEL_REPORT");
    Result.Trace.clear();
  }
  return Result;
}
