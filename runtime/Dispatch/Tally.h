//===- Tally.h - Counting calls, and reporting at exit --------------------===//

#ifndef ACCEL_DISPATCH_TALLY_H
#define ACCEL_DISPATCH_TALLY_H

#include "Core/Options.h"
#include "Core/ReportFile.h"
#include "Dispatch/Request.h"

#include <chrono>

namespace accel {

class Tally {
public:
  explicit Tally(const Options &Opts) : Opts(Opts), Report(Opts.Report) {}

  /// While in scope, time is charged to the call's site, if it has one.
  class Entry {
  public:
    Entry(Tally &Owner, const Request &Wanted);
    ~Entry();
    Entry(const Entry &) = delete;
    Entry &operator=(const Entry &) = delete;

    /// Ends the program if the reason is a failure and a device is required.
    void count(Refusal Why, uint64_t Calls = 1);

  private:
    Tally &Owner;
    size_t Routine;
    SiteCounts *Site = nullptr;
    std::chrono::steady_clock::time_point Start;
  };

  /// Notes a call on the host that --accel-small-gemm would have sped up.
  void noteIfSmall(const Call &C);

  void afterForkInChild();

  Statistics Stats;

private:
  void requireDevice(Reason Why);
  void scheduleReport();

  const Options &Opts;
  ReportFile Report;
  std::atomic<bool> ReportScheduled = false;
  std::atomic<int> ReportsLeft = 64;
  std::atomic<bool> Ending = false;
};

} // namespace accel

#endif // ACCEL_DISPATCH_TALLY_H
