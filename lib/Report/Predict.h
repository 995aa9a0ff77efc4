//===- Predict.h - Estimating what offload would gain ---------------------===//

#ifndef ACCEL_REPORT_PREDICT_H
#define ACCEL_REPORT_PREDICT_H

#include "Policy/Predict.h"
#include "Report/Cards.h"
#include "Report/Document.h"
#include "Report/Merge.h"

namespace accel::report {

/// The calls of a report that a device could take. A process that has used one
/// has had its gain, and has none.
std::vector<TimedCalls> workloadOf(const ReportFile &R);

/// For a process that has \p Cores, and is one of \p Ranks on its card.
Prediction predictProcess(const ProcessSummary &P, ArrayRef<TimedCalls> Calls,
                          const SavedProfile &Card, double Cores, double Ranks,
                          bool HasHeap);

class Predictor {
public:
  /// To be called for each report that is added to the job, in that order.
  void add(const ReportFile &R) { Workloads.push_back(workloadOf(R)); }

  Expected<Section> estimate(const Job &J, const CardProfile &Card) const;

private:
  /// Each process's calls on the host.
  std::vector<std::vector<TimedCalls>> Workloads;
};

} // namespace accel::report

#endif // ACCEL_REPORT_PREDICT_H
