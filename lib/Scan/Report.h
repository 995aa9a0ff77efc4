//===- Report.h - Showing the results of a scan ---------------------------===//

#ifndef ACCEL_SCAN_REPORT_H
#define ACCEL_SCAN_REPORT_H

#include "Scan/Results.h"

namespace accel::scan {

/// FILE:LINE:COLUMN, with a file under the working directory relative to it.
std::string describe(const Location &Where);

/// Compiler-style diagnostics in the order of the source, and a summary.
std::string formatText(const Results &All);

std::string formatJson(const Results &All);

} // namespace accel::scan

#endif // ACCEL_SCAN_REPORT_H
