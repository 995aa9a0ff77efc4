//===- Parse.h - Parsing and analysing one file ---------------------------===//

#ifndef ACCEL_SCAN_PARSE_H
#define ACCEL_SCAN_PARSE_H

#include "Scan/Commands.h"

namespace accel::scan {

/// One command's outcome.
struct Parsed {
  /// The first error. If there is one, nothing is found.
  std::string FirstError;
  Results Found;
  /// The text that the edits refer to, if there are any.
  std::string Source;
};

/// Runs each of \p Commands, several at a time. With \p Contents, that is
/// parsed in place of the file. Writes nothing.
Expected<std::vector<Parsed>>
parseAll(ArrayRef<Command> Commands,
         std::optional<StringRef> Contents = std::nullopt);

} // namespace accel::scan

#endif // ACCEL_SCAN_PARSE_H
