//===- ReportFile.h - Where the report goes -------------------------------===//

#ifndef ACCEL_CORE_REPORTFILE_H
#define ACCEL_CORE_REPORTFILE_H

#include "Core/Statistics.h"

#include <sys/types.h>

namespace accel {

class ReportFile {
public:
  /// \p Pattern is the value of ACCEL_REPORT. A relative name stays relative to
  /// the present directory, wherever the program goes later.
  explicit ReportFile(std::string Pattern);

  /// Writes the report if there have been calls since it was last written.
  void update(const Statistics &Stats);

  /// A forked child counts from zero.
  void restart() { CallsWritten = 0; }

private:
  std::string path() const;

  std::string Pattern;
  std::string Directory;
  pid_t Owner;
  std::atomic<uint64_t> CallsWritten = 0;
  std::atomic<bool> Warned = false;
};

} // namespace accel

#endif // ACCEL_CORE_REPORTFILE_H
