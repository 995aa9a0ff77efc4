//===- Run.h - One process's report ---------------------------------------===//

#ifndef ACCEL_REPORT_RUN_H
#define ACCEL_REPORT_RUN_H

#include "Support/Diagnostics.h"

#include "llvm/Support/MathExtras.h"

#include <array>
#include <memory>
#include <optional>

namespace accel::report {

/// A count that sticks at its largest value, whatever the files say.
struct Count {
  uint64_t Value = 0;

  Count &operator+=(uint64_t More) {
    Value = llvm::SaturatingAdd(Value, More);
    return *this;
  }
  operator uint64_t() const { return Value; }
};

struct Usage {
  Count DeviceCalls, HostCalls;
  double DeviceSeconds = 0, HostSeconds = 0;

  uint64_t calls() const { return Count(DeviceCalls) += HostCalls; }
  double seconds() const { return DeviceSeconds + HostSeconds; }

  Usage &operator+=(const Usage &More) {
    DeviceCalls += More.DeviceCalls;
    HostCalls += More.HostCalls;
    DeviceSeconds += More.DeviceSeconds;
    HostSeconds += More.HostSeconds;
    return *this;
  }
};

using NamedCounts = std::vector<std::pair<std::string, Count>>;

struct RoutineUsage {
  std::string Name;
  Usage Used;
  NamedCounts Reasons;
};

struct ShapeKey {
  enum Fold : uint8_t { Exact, Near, Mixed };

  std::array<uint64_t, 3> Sizes{};
  Fold Folded = Exact;
  std::string Routine, Flags;

  auto operator<=>(const ShapeKey &) const = default;
};

struct ShapeUsage {
  ShapeKey Of;
  Usage Used;
  bool ReadsOutput = false, IsHostOnly = false;
  /// The size of their batches, and the calls of LAPACK that enclose them.
  uint64_t Members = 1, Depth = 0;
  double NestedSeconds = 0;
  /// For A, B and C.
  std::array<double, 3> Unchanged{}, FeedsLater{};
  /// Whether a batch's members all have the same A, and the same B.
  std::array<bool, 2> Shares{};
};

struct Site {
  std::string Routine, Function, File;
  uint64_t Line = 0;

  auto operator<=>(const Site &) const = default;
};

/// A site's time is not divided between host and device.
struct SiteUsage {
  Count DeviceCalls, HostCalls;
  double Seconds = 0;
};

/// The bytes that were moved between host and device, or spared.
struct Traffic {
  Count Uploaded, Downloaded;
  /// Not uploaded, by the way in which that was spared.
  Count Fingerprinted, Proved, InPlace;
  /// Of those moved either way, the ones that the host copied.
  Count CopiedByHost;
};

/// What is kept of each report when they are merged.
struct ProcessSummary {
  std::string Path, Host;
  uint64_t Id = 0;
  std::optional<uint64_t> Rank;
  /// Of the whole job, or zero if that is not known.
  uint64_t Ranks = 0;
  uint64_t RanksOnHost = 1, Cores = 1;
  /// The first release's reports have no times or shapes.
  bool IsTimed = false;
  bool IsFinal = true, HasAllSites = true, HasPinnedHeap = false;
  double WallSeconds = 0;
  Usage Used;
};

struct Card {
  std::string Name, Address;
  uint64_t Calls;
};

struct Observation;

struct ReportFile {
  ProcessSummary From;
  std::vector<RoutineUsage> Routines;
  std::vector<ShapeUsage> Shapes;
  std::vector<std::pair<Site, SiteUsage>> Sites;
  std::vector<Card> Devices;
  Traffic Moved;
  Usage SmallGemms, NarrowPanels;
  /// What the pinned heap would have saved.
  double SecondsForHeap = 0;
  std::string Problem, PinningProblem;
  /// If this is set, the file is from accel advise, and has nothing else.
  std::shared_ptr<const Observation> Advice;
};

/// An error names the file, and says what is wrong with it.
Expected<ReportFile> readRun(const std::string &Path);

} // namespace accel::report

#endif // ACCEL_REPORT_RUN_H
