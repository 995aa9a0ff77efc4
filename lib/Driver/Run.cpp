//===- Run.cpp - accel run ------------------------------------------------===//

#include "Driver/Run.h"

#include "Blas/Scalapack.h"
#include "Support/BuildOptions.h"
#include "Support/Process.h"

#include "llvm/Support/FileSystem.h"

using namespace accel;

static void appendTo(const char *Variable, const std::string &Entry) {
  StringRef Before = environment(Variable);
  if (!llvm::is_contained(splitPathList(Before), Entry))
    setenv(Variable,
           (Before + (Before.empty() ? "" : ":") + Entry).str().c_str(), 1);
}

Error accel::preload(const std::string &Name) {
  std::string Directory = installedPath("lib"),
              Library = joinPath(Directory, Name);
  if (!llvm::sys::fs::exists(Library))
    return makeError(Library + " is missing; install accel again");
  if (StringRef(Directory).find_first_of(":;") != StringRef::npos)
    return makeError("the dynamic loader cannot use " + Directory +
                     "; move accel to a path without ':' or ';'");
  // The loader splits LD_PRELOAD at spaces too, but not LD_LIBRARY_PATH.
  if (StringRef(Directory).contains(' ')) {
    appendTo("LD_LIBRARY_PATH", Directory);
    Library = Name;
  }
  // First, so that a BLAS which the user preloads becomes the host.
  if (StringRef Before = environment("LD_PRELOAD"); !Before.contains(Name))
    setenv("LD_PRELOAD",
           (Library + (Before.empty() ? "" : ":") + Before).str().c_str(), 1);
  // A relinked program whose own runtime is gone would warn that it runs on the
  // host, and one that has another would start the device twice.
  if (environment("ACCEL_RUNTIME").empty())
    setenv("ACCEL_RUNTIME", Directory.c_str(), 1);
  // AddressSanitizer refuses to start behind a preloaded library, in case that
  // replaces malloc. These leave every allocation to it.
  appendTo("ASAN_OPTIONS", "verify_asan_link_order=0");
  return Error::success();
}

static Error prepareEnvironment(const BuildOptions &Given) {
  if (Given.ScalapackPanel)
    setenv(scalapack::PanelHandover,
           std::to_string(Given.ScalapackPanel).c_str(), 1);
  if (Error E =
          Given.PinnedHeap ? preload("libaccel-heap.so") : Error::success())
    return E;
  return preload(Given.SmallGemm ? "libaccel-preload-small.so"
                                 : "libaccel-preload.so");
}

Error accel::runPreloaded(ArrayRef<std::string> Options,
                          ArrayRef<std::string> CommandLine) {
  Expected<BuildOptions> Given = parseRunOptions(Options);
  if (!Given)
    return Given.takeError();
  if (Error E = Given->Disable ? Error::success() : prepareEnvironment(*Given))
    return E;
  return execute(
      {CommandLine[0], CommandLine[0], CommandLine.drop_front().vec()});
}
