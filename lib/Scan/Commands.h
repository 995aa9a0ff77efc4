//===- Commands.h - Which files to parse, and how -------------------------===//

#ifndef ACCEL_SCAN_COMMANDS_H
#define ACCEL_SCAN_COMMANDS_H

#include "Scan/Results.h"

namespace accel::scan {

struct Command {
  std::string Directory;
  /// Absolute, as the build names it.
  std::string File;
  /// Only those that bear on parsing, as Clang spells them.
  Strings Flags;

  auto operator<=>(const Command &) const = default;
};

/// The commands for \p Files, or for all files if there are none, from the
/// database in \p BuildDirectory if there is one. \p Flags are added to each.
/// Entries that are skipped and files that are not there are noted in \p Notes.
Expected<std::vector<Command>>
findCommands(const std::optional<std::string> &BuildDirectory,
             ArrayRef<std::string> Files, ArrayRef<std::string> Flags,
             Results &Notes);

/// The flags with which Clang parses \p File as the command line \p Words
/// would. Nothing if it is neither C nor C++.
std::optional<Strings> translateFlags(ArrayRef<std::string> Words,
                                      StringRef File);

} // namespace accel::scan

#endif // ACCEL_SCAN_COMMANDS_H
