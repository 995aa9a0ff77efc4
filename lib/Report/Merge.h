//===- Merge.h - The sum of a job's reports -------------------------------===//

#ifndef ACCEL_REPORT_MERGE_H
#define ACCEL_REPORT_MERGE_H

#include "Report/Run.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <map>
#include <set>

namespace accel::report {

struct Job {
  struct PerRoutine {
    Usage Used;
    /// The longest time that any one process spent.
    double MaxSeconds = 0;
  };

  struct PerDevice {
    Count Calls, Processes;
    /// Hosts and PCI addresses, where reports have them.
    std::set<std::pair<std::string, std::string>> Cards;
  };

  std::vector<ProcessSummary> Processes;
  /// Why each file that was skipped was.
  Strings Skipped;
  Usage Used;
  std::map<std::string, PerRoutine> Routines;
  /// By reason, and then by routine.
  std::map<std::string, std::map<std::string, Count>> Reasons;
  /// The sizes of a folded shape are rounded down to powers of two, or zero.
  std::map<ShapeKey, Usage> Shapes;
  /// By the whole part of the logarithm of the cube root of m * n * k.
  std::map<int, Usage> Sizes;
  std::map<Site, SiteUsage> Sites;
  std::map<std::string, PerDevice> Devices;
  /// How many processes had each.
  std::map<std::string, Count> Problems;
  Traffic Moved;
  Usage SmallGemms, NarrowPanels;
  double SecondsForHeap = 0;
  /// From the files that accel advise has written, which add to nothing else.
  std::vector<std::shared_ptr<const Observation>> Advice;

  size_t timedProcesses() const;
  double longestWall() const;
  void add(const ReportFile &R);
};

/// Merges files, and the files in directories. \p Visit sees each report that
/// is added. The result does not depend on how many threads read them.
Job merge(ArrayRef<std::string> Paths,
          llvm::function_ref<void(const ReportFile &)> Visit);

} // namespace accel::report

#endif // ACCEL_REPORT_MERGE_H
