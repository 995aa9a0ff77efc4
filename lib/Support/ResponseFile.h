//===- ResponseFile.h - Arguments kept in files ---------------------------===//

#ifndef ACCEL_SUPPORT_RESPONSEFILE_H
#define ACCEL_SUPPORT_RESPONSEFILE_H

#include "Support/Diagnostics.h"

namespace accel {

inline constexpr unsigned MaxResponseFileDepth = 32;
/// Counting a file as often as it is named.
inline constexpr unsigned MaxResponseFiles = 2000;

/// Splits \p Text as GCC and GNU ld do. LLVM's tokenizer drops empty arguments.
Strings splitArguments(StringRef Text);

/// The inverse of splitArguments.
std::string joinArguments(ArrayRef<std::string> Args);

/// Replaces each @file by its contents. One that cannot be read stays, for the
/// real tool to judge, and so does a pipe, which can be read only once.
Expected<Strings> expandResponseFiles(ArrayRef<std::string> Args);

} // namespace accel

#endif // ACCEL_SUPPORT_RESPONSEFILE_H
