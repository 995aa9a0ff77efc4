//===- BuildOptions.h - The --accel- options ------------------------------===//

#ifndef ACCEL_SUPPORT_BUILDOPTIONS_H
#define ACCEL_SUPPORT_BUILDOPTIONS_H

#include "Support/Diagnostics.h"

namespace accel {

inline constexpr StringRef PanelOption = "--accel-scalapack-panel",
                           HeapOption = "--accel-pinned-heap";

struct BuildOptions {
  std::string Linker;
  std::string Compiler;
  std::string Duplicates = "fix";
  std::string Symbolic = "keep";
  Strings Private;
  std::string VersionScript;
  /// Zero leaves ScaLAPACK its own width.
  unsigned ScalapackPanel = 0;
  bool Explain = false;
  bool SmallGemm = false;
  bool PinnedHeap = false;
  bool Disable = false;
  /// Those that came from the command line and matter to the linker.
  Strings ForLinker;

  /// Applies one argument that starts with --accel-.
  Error apply(StringRef Arg);
};

/// A command line, with accel's options taken out of it.
struct Invocation {
  BuildOptions Options;
  /// What the real tool gets. Response files stay unless they held an option.
  Strings Args;
  /// The same, with response files expanded.
  Strings Expanded;
  /// Whether Args may have outgrown the kernel's limit.
  bool WasRewritten = false;
};

/// Reads ACCEL_FLAGS and then \p Args, so that the command line wins.
Expected<Invocation> parseInvocation(ArrayRef<std::string> Args);

/// The same for accel run, where \p Args are options. One that is only for a
/// build is an error there, and gets a note if it comes from ACCEL_FLAGS.
Expected<BuildOptions> parseRunOptions(ArrayRef<std::string> Args);

inline bool isBuildOption(StringRef Arg) { return Arg.starts_with("--accel-"); }

/// A line of help for each option.
std::string describeBuildOptions();

} // namespace accel

#endif // ACCEL_SUPPORT_BUILDOPTIONS_H
