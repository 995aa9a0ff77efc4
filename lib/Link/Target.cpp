//===- Target.cpp - What is installed for an architecture -----------------===//
//
// accel-ld knows no machine code, so it links for any architecture whose thunks
// are installed. Those for another than its own come from a cross build of
// runtime/, which utils/cmake/AccelCommon.cmake sends to these same places.
//
//===----------------------------------------------------------------------===//

#include "Link/Target.h"

#include "Support/Files.h"

#include "llvm/Support/FileSystem.h"

using namespace accel;

static bool isForeign(Architecture Arch) {
  return Arch != Architecture::ofThisProgram();
}

std::string accel::thunkLibraryFor(Architecture Arch) {
  return installedPath("lib/accel/thunks-" + Arch.name() + ".a");
}

std::string accel::heapLibraryFor(Architecture Arch) {
  return installedPath("lib/accel/heap-" + Arch.name() + ".a");
}

std::string accel::runtimeDirectoryFor(Architecture Arch) {
  return installedPath(isForeign(Arch) ? "lib/" + Arch.multiarch() : "lib");
}

std::optional<Lack> accel::lackOfThunks(Architecture Arch) {
  std::string Library = thunkLibraryFor(Arch);
  if (llvm::sys::fs::exists(Library))
    return std::nullopt;
  std::string Remedy = "install accel again";
  if (isForeign(Arch))
    Remedy = ("build accel's runtime with a compiler for " + Arch.name() +
              " (cmake -S runtime), and install it with the same prefix")
                 .str();
  return Lack{Library + " is missing", Remedy};
}
