//===- Tally.h - Counting calls, and reporting at exit --------------------===//

#ifndef ACCEL_DISPATCH_TALLY_H
#define ACCEL_DISPATCH_TALLY_H

#include "Core/Options.h"
#include "Core/Statistics.h"
#include "Core/Trace.h"
#include "Dispatch/Request.h"

namespace accel {

class Tally {
  const Options &Opts;
  const OutputFile ReportFile, TraceFile;

public:
  Tally(const Options &Opts, const Rank &Self)
      : Opts(Opts), ReportFile("report", "ACCEL_REPORT", Opts.Report, Self),
        TraceFile("trace", "ACCEL_TRACE", Opts.Trace, Self) {}

  /// While in scope, time is charged to the call's site, if it has one.
  class Entry {
  public:
    Entry(Tally &Owner, const Request &Wanted);
    ~Entry();
    Entry(const Entry &) = delete;
    Entry &operator=(const Entry &) = delete;

    /// Ends the program if the reason is a failure and a device is required.
    void count(Refusal Why, uint64_t Calls = 1);

    /// Puts the call, which has ended, on the timeline.
    void trace(const std::optional<Call> &C) const;

  private:
    Tally &Owner;
    size_t Routine;
    SiteCounts *Site = nullptr;
    Clock::time_point Start;
    Refusal Outcome;
  };

  /// Notes a call on the host that --accel-small-gemm would have sped up.
  void noteIfSmall(const Call &C);

  void afterForkInChild();

  Statistics Stats;
  Trace Timeline{TraceFile};

private:
  void requireDevice(Reason Why);
  void scheduleReport();
  void writeReport();

  std::atomic<uint64_t> CallsWritten = 0;
  std::atomic<bool> ReportScheduled = false;
  std::atomic<int> ReportsLeft = 64;
  std::atomic<bool> Ending = false;
};

} // namespace accel

#endif // ACCEL_DISPATCH_TALLY_H
