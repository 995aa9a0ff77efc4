//===- PassPlugin.h - Which plugin an LLVM tool can load ------------------===//

#ifndef ACCEL_LINK_PASSPLUGIN_H
#define ACCEL_LINK_PASSPLUGIN_H

#include "Support/Diagnostics.h"

namespace accel {

/// The path of the pass for the clang, flang or lld at \p Tool. The error says
/// why there is none: a plugin for another release would crash the tool.
Expected<std::string> findPassFor(StringRef Tool, bool SmallGemm);

} // namespace accel

#endif // ACCEL_LINK_PASSPLUGIN_H
