//===- Merge.cpp - The sum of a job's reports -----------------------------===//
//
// Parsing is most of the work, so files are read in parallel, a batch at a
// time, and then added in order. Little is kept of each.
//
//===----------------------------------------------------------------------===//

#include "Report/Merge.h"

#include "Routines/Families.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Parallel.h"

#include <bit>
#include <cmath>

using namespace accel;
using namespace accel::report;
namespace fs = llvm::sys::fs;

/// Every rank may have shapes of its own. Past this many, new ones are folded
/// as the runtime folds them.
constexpr size_t MaxExactShapes = 50000;

/// Login nodes are shared.
constexpr unsigned MaxThreads = 8;
constexpr size_t FilesPerBatch = 64;

static Usage &rowFor(std::map<ShapeKey, Usage> &Rows, ShapeKey Key) {
  if (Key.Folded == ShapeKey::Exact) {
    if (Rows.size() < MaxExactShapes)
      return Rows[Key];
    if (auto Found = Rows.find(Key); Found != Rows.end())
      return Found->second;
    Key.Folded = ShapeKey::Near;
  }
  for (uint64_t &Size : Key.Sizes)
    Size = Key.Folded == ShapeKey::Near ? std::bit_floor(Size) : 0;
  return Rows[Key];
}

static int sizeClassOf(const ShapeKey &S) {
  std::array<int64_t, 3> Sizes{};
  llvm::transform(S.Sizes, Sizes.begin(), [](uint64_t Size) {
    return std::min<uint64_t>(Size, INT64_MAX);
  });
  // Nearly every row of a large job is BLAS's, and has flags.
  const auto *Called =
      S.Flags.empty() ? std::ranges::find(Routines, S.Routine, &Routine::Name)
                      : Routines.end();
  if (Called != Routines.end())
    Sizes = familyOf(Called->Kind)
                .extents({.M = Sizes[0], .N = Sizes[1], .K = Sizes[2]});
  return std::ilogb(std::max(
             double(Sizes[0]) * double(Sizes[1]) * double(Sizes[2]), 1.0)) /
         3;
}

void Job::add(const ReportFile &R) {
  Processes.push_back(R.From);
  Used += R.From.Used;
  for (const RoutineUsage &Row : R.Routines) {
    PerRoutine &Sum = Routines[Row.Name];
    Sum.Used += Row.Used;
    Sum.MaxSeconds = std::max(Sum.MaxSeconds, Row.Used.seconds());
    for (const auto &[Reason, Calls] : Row.Reasons)
      Reasons[Reason][Row.Name] += Calls;
  }
  for (const ShapeUsage &Row : R.Shapes) {
    rowFor(Shapes, Row.Of) += Row.Used;
    Sizes[sizeClassOf(Row.Of)] += Row.Used;
  }
  for (const auto &[Where, Row] : R.Sites) {
    SiteUsage &Sum = Sites[Where];
    Sum.DeviceCalls += Row.DeviceCalls;
    Sum.HostCalls += Row.HostCalls;
    Sum.Seconds += Row.Seconds;
  }
  llvm::StringSet<> Models;
  for (const auto &[Name, Address, Calls] : R.Devices) {
    if (!Address.empty())
      Devices[Name].Cards.emplace(R.From.Host, Address);
    Devices[Name].Calls += Calls;
    Devices[Name].Processes += Models.insert(Name).second;
  }
  if (!R.Problem.empty())
    Problems[R.Problem] += 1;
  if (!R.PinningProblem.empty())
    Problems["some operands were staged, since " + R.PinningProblem] += 1;
  for (auto Kind :
       {&Traffic::Uploaded, &Traffic::Downloaded, &Traffic::Fingerprinted,
        &Traffic::Proved, &Traffic::InPlace, &Traffic::CopiedByHost})
    Moved.*Kind += R.Moved.*Kind;
  SecondsForHeap += R.SecondsForHeap;
  SmallGemms += R.SmallGemms;
  NarrowPanels += R.NarrowPanels;
}

size_t Job::timedProcesses() const {
  return std::ranges::count_if(Processes, &ProcessSummary::IsTimed);
}

double Job::longestWall() const {
  return std::ranges::max(Processes, {}, &ProcessSummary::WallSeconds)
      .WallSeconds;
}

/// A process that is killed as it writes leaves NAME.THREAD.tmp beside NAME.
static bool isLeftOver(StringRef Path) {
  unsigned Thread = 0;
  return Path.consume_back(".tmp") &&
         !Path.rsplit('.').second.getAsInteger(10, Thread);
}

/// Each file once, by whatever names it is given.
static Strings listFiles(ArrayRef<std::string> Paths, Strings &Skipped) {
  Strings Files;
  llvm::DenseSet<fs::UniqueID> Seen;
  auto Add = [&](const std::string &Path) {
    // A file that cannot be found is for the reader to complain of.
    fs::file_status Status;
    if (!fs::status(Path, Status) &&
        (fs::is_directory(Status) || !Seen.insert(Status.getUniqueID()).second))
      return;
    if (isLeftOver(Path))
      Skipped.push_back("cannot use " + Path + ": its writer did not finish");
    else
      Files.push_back(Path);
  };
  for (const std::string &Path : Paths) {
    if (!fs::is_directory(Path)) {
      Add(Path);
      continue;
    }
    Strings Entries;
    std::error_code EC;
    for (fs::directory_iterator I(Path, EC), End; !EC && I != End;
         I.increment(EC))
      Entries.push_back(I->path());
    if (EC)
      Skipped.push_back("cannot read " + Path + ": " + EC.message());
    llvm::sort(Entries);
    llvm::for_each(Entries, Add);
  }
  return Files;
}

Job report::merge(ArrayRef<std::string> Paths,
                  llvm::function_ref<void(const ReportFile &)> Visit) {
  Job Sum;
  Strings Files = listFiles(Paths, Sum.Skipped);
  llvm::parallel::strategy =
      llvm::hardware_concurrency(Files.size() > FilesPerBatch ? MaxThreads : 1);
  llvm::parallel::strategy.Limit = true;

  for (size_t First = 0; First < Files.size(); First += FilesPerBatch) {
    std::vector<std::optional<Expected<ReportFile>>> Batch(
        std::min(FilesPerBatch, Files.size() - First));
    llvm::parallelFor(0, Batch.size(), [&](size_t I) {
      Batch[I].emplace(readRun(Files[First + I]));
    });
    for (std::optional<Expected<ReportFile>> &Read : Batch) {
      if (!*Read) {
        Sum.Skipped.push_back(toString(Read->takeError()));
        continue;
      }
      if ((*Read)->Advice) {
        Sum.Advice.push_back((*Read)->Advice);
        continue;
      }
      Sum.add(**Read);
      Visit(**Read);
    }
  }
  return Sum;
}
