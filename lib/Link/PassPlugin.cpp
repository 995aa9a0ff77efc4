//===- PassPlugin.cpp - Which plugin an LLVM tool can load ----------------===//
//
// Asking the tool for its version would add 30 ms to every compile, and a
// vendor's fork would give the same answer as the release that it came from.
// What has to match is the library, so the tool's own file is read for that.
//
//===----------------------------------------------------------------------===//

#include "Link/PassPlugin.h"

#include "Elf/Module.h"
#include "Support/Files.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace accel;
namespace path = llvm::sys::path;

/// Such as "19.1", or empty.
static std::string releaseOf(const std::string &Tool) {
  auto File = llvm::expectedToOptional(
      readModule(Tool, [](StringRef) { return false; }));
  if (!File)
    return "";
  for (StringRef Library : File->Needed)
    if (Library.consume_front("libLLVM.so."))
      return Library.str();
  // A tool with LLVM linked in is known only if accel was built against it.
  if (isSameFile(path::parent_path(Tool), ACCEL_LLVM_TOOLS_DIR))
    return (Twine(LLVM_VERSION_MAJOR) + "." + Twine(LLVM_VERSION_MINOR)).str();
  return "";
}

Expected<std::string> accel::findPassFor(StringRef Tool, bool SmallGemm) {
  std::string Real = realPath(Tool);
  StringRef Name = path::filename(Real);
  if (!Name.contains("clang") && !Name.contains("flang") &&
      !Name.contains("lld"))
    return makeError(path::filename(Tool) + " is not one of LLVM's tools");
  std::string Release = releaseOf(Real);
  std::string Plugin = installedPath("lib/accel/pass-" + Release +
                                     (SmallGemm ? "-small-gemm.so" : ".so"));
  if (!llvm::sys::fs::exists(Plugin))
    return makeError("accel has none for the LLVM of " + path::filename(Tool) +
                     (Release.empty() ? "" : ", which is " + Release));
  return Plugin;
}
