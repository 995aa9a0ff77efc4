//===- Scan.h - Scanning a program ----------------------------------------===//

#ifndef ACCEL_SCAN_SCAN_H
#define ACCEL_SCAN_SCAN_H

#include "Scan/Results.h"

namespace accel::scan {

struct Options {
  std::optional<std::string> BuildDirectory;
  Strings Files;
  Strings Flags;
  /// The width of the library's integers, or 0 if it is not stated.
  unsigned IntegerBits = 0;
  bool Fix = false;
};

/// Fails only if no scan can start. Trouble with one file is in the results.
Expected<Results> scanProgram(const Options &Given);

} // namespace accel::scan

#endif // ACCEL_SCAN_SCAN_H
