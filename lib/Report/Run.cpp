//===- Run.cpp - Reading one process's report -----------------------------===//
//
// docs/reports.md describes the format.
//
//===----------------------------------------------------------------------===//

#include "Report/Run.h"

#include "Report/Members.h"
#include "Support/Files.h"

using namespace accel;
using namespace accel::report;
namespace json = llvm::json;

constexpr uint64_t NewestFormat = 1;
constexpr size_t MaxMebibytes = 32;
constexpr int MaxDepth = 32;
/// Parsed, each object takes 4 KiB. A report has fewer than 10,000.
constexpr int MaxObjects = 50000, MaxValues = 1000000;

/// LLVM's parser recurses without a limit, and does not tell a file that is
/// cut short from one that is wrong.
static Error checkOutline(StringRef Text) {
  if (Text.size() > MaxMebibytes << 20)
    return makeError("it is larger than " + Twine(MaxMebibytes) +
                     " MiB, which no report is");
  Text = Text.ltrim();
  if (Text.empty())
    return makeError("it is empty");
  if (!Text.starts_with("{"))
    return makeError("it is not a report from ACCEL_REPORT=FILE");
  int Depth = 0, Objects = 0, Values = 0;
  bool IsQuoted = false;
  for (size_t I = 0; I < Text.size(); ++I) {
    char C = Text[I];
    if (C == '"')
      IsQuoted = !IsQuoted;
    else if (IsQuoted)
      I += C == '\\';
    else if (C == '}' || C == ']')
      --Depth;
    else if ((C == '{' || C == '[') && ++Depth > MaxDepth)
      return makeError("it is nested more than " + Twine(MaxDepth) +
                       " deep, which no report is");
    else if ((C == '{' && ++Objects > MaxObjects) ||
             (C == ',' && ++Values > MaxValues))
      return makeError("it has more than " + Twine(MaxObjects) +
                       " objects or " + Twine(MaxValues) +
                       " values, which no report has");
  }
  return Depth > 0 ? makeError("it is truncated") : Error::success();
}

static ShapeUsage readShape(Members Row) {
  Row.require({"routine", "m", "n", "k"});
  std::string Folded = Row.text("folded");
  auto ForEachMatrix = [Reused = Row.object("reuse")](const std::string &Name) {
    std::array<double, 3> Shares;
    for (size_t I = 0; I < Shares.size(); ++I)
      Shares[I] = std::min(Reused.seconds(char('a' + I) + Name), 1.0);
    return Shares;
  };
  return {{{Row.count("m"), Row.count("n"), Row.count("k")},
           Folded.empty()     ? ShapeKey::Exact
           : Folded == "near" ? ShapeKey::Near
                              : ShapeKey::Mixed,
           Row.text("routine"),
           Row.text("flags")},
          Row.usage(),
          Row.flag("reads_output"),
          Row.flag("host_only"),
          std::max<uint64_t>(Row.count("members"), 1),
          Row.count("depth"),
          Row.seconds("nested_seconds"),
          ForEachMatrix("_unchanged"),
          ForEachMatrix("_feeds"),
          {Row.flag("a_shared"), Row.flag("b_shared")}};
}

/// An earlier release counted the calls for --accel-small-gemm, but did not
/// time them apart from others.
static double secondsInSmallGemms(ArrayRef<ShapeUsage> Shapes) {
  constexpr uint64_t LargestSide = 32;
  double Sum = 0;
  for (const ShapeUsage &Row : Shapes)
    if (Row.Of.Routine.ends_with("gemm") &&
        std::ranges::max(Row.Of.Sizes) <= LargestSide)
      Sum += Row.Used.HostSeconds;
  return Sum;
}

ReportFile report::readReport(const Members &Top) {
  ReportFile R;
  R.From.Host = Top.text("host");
  if (Top.has("rank"))
    R.From.Rank = Top.count("rank");
  R.From.Id = Top.count("pid");
  R.From.Ranks = Top.count("ranks");
  R.From.RanksOnHost = std::max<uint64_t>(Top.count("ranks_on_host"), 1);
  R.From.Cores = std::max<uint64_t>(Top.count("cores"), 1);
  R.From.IsTimed = Top.has("shapes");
  R.From.IsFinal = Top.flag("final", true);
  R.From.HasAllSites = Top.flag("sites_complete", true);
  R.From.WallSeconds = Top.seconds("wall_seconds");

  bool HasHintTimes = false;
  R.Routines = Top.list("routines", [&](Members Row) {
    Row.require({"name", "device_calls", "host_calls"});
    R.From.Used += Row.usage();
    R.SmallGemms.HostCalls += Row.count("small_gemm_candidates");
    R.SmallGemms.HostSeconds += Row.seconds("small_gemm_seconds");
    HasHintTimes |= Row.has("small_gemm_seconds");
    return RoutineUsage{Row.text("name"), Row.usage(),
                        Row.object("host_reasons").counts()};
  });
  R.Shapes = Top.list("shapes", readShape);
  if (!HasHintTimes && R.SmallGemms.HostCalls)
    R.SmallGemms.HostSeconds = secondsInSmallGemms(R.Shapes);
  R.Sites = Top.list("sites", [](Members Row) {
    return std::pair(Site{Row.text("routine"), Row.text("function"),
                          Row.text("file"), Row.count("line")},
                     SiteUsage{Row.count("device_calls"),
                               Row.count("host_calls"),
                               Row.seconds("seconds")});
  });
  R.Devices = Top.list("devices", [](Members Row) {
    return Card{Row.text("name"), Row.text("pci"), Row.count("calls")};
  });
  Members Spared = Top.object("residency");
  R.Moved = {
      Top.count("bytes_to_device"),        Top.count("bytes_from_device"),
      Spared.count("fingerprinted_bytes"), Spared.count("proved_bytes"),
      Spared.count("in_place_bytes"),      Top.count("bytes_copied_by_host")};
  // The first release staged everything.
  if (!Top.has("bytes_copied_by_host"))
    (R.Moved.CopiedByHost = R.Moved.Uploaded) += R.Moved.Downloaded;
  R.From.HasPinnedHeap = Top.flag("pinned_heap");
  R.SecondsForHeap = Top.seconds("pinned_heap_seconds");
  R.PinningProblem = Top.text("pinning_problem");
  R.NarrowPanels.HostCalls = Top.count("scalapack_narrow_panels");
  R.NarrowPanels.HostSeconds = Top.seconds("scalapack_narrow_panel_seconds");
  R.Problem = Top.text("problem");
  return R;
}

static Expected<ReportFile> parseRun(StringRef Text) {
  // Some editors on Windows start a file with a byte-order mark.
  Text.consume_front("\xef\xbb\xbf");
  if (Error E = checkOutline(Text))
    return E;
  Expected<json::Value> Root = json::parse(Text);
  if (!Root)
    return makeError("it is not valid JSON: " + toString(Root.takeError()));

  std::string Fault;
  Members Top(*Root->getAsObject(), Fault);
  uint64_t Format = Top.count("format");
  if (Format > NewestFormat)
    return makeError("it has format " + Twine(Format) +
                     ", and this accel reads " + Twine(NewestFormat) +
                     "; use a newer accel");
  if (!Format || !Top.has("routines"))
    return makeError("it is not a report from ACCEL_REPORT=FILE");
  ReportFile Result;
  if (Top.text("kind") == "advice")
    Result.Advice = std::make_shared<Observation>(readObservation(Top));
  else
    Result = readReport(Top);
  if (!Fault.empty())
    return makeError("it is damaged: " + Fault);
  return Result;
}

Expected<ReportFile> report::readRun(const std::string &Path) {
  auto File = readFile(Path);
  if (!File)
    return File.takeError();
  Expected<ReportFile> Result = parseRun((*File)->getBuffer());
  if (!Result)
    return makeError("cannot use " + Path + ": " +
                     toString(Result.takeError()));
  Result->From.Path = Path;
  return Result;
}
