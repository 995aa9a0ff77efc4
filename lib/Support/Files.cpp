//===- Files.cpp - Paths, small files and scratch space -------------------===//

#include "Support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <cstdlib>
#include <sys/auxv.h>

using namespace accel;
namespace fs = llvm::sys::fs;

StringRef accel::environment(const char *Name) { return std::getenv(Name); }

Strings accel::splitPathList(StringRef List) {
  Strings Parts;
  if (!List.empty())
    for (StringRef Part : llvm::split(List, ':'))
      Parts.emplace_back(Part);
  return Parts;
}

std::string accel::joinPath(StringRef Directory, const Twine &Name) {
  llvm::SmallString<128> Path(Directory.empty() ? "." : Directory);
  llvm::sys::path::append(Path, Name);
  return std::string(Path);
}

std::string accel::realPath(const Twine &Path) {
  llvm::SmallString<128> Real;
  return fs::real_path(Path, Real) ? Path.str() : std::string(Real);
}

bool accel::isSameFile(const Twine &X, const Twine &Y) {
  bool Same = false;
  return !fs::equivalent(X, Y, Same) && Same;
}

const std::string &accel::selfPath() {
  static const std::string Path = fs::getMainExecutable(
      std::bit_cast<const char *>(getauxval(AT_EXECFN)), nullptr);
  return Path;
}

std::string accel::installedPath(const Twine &Relative) {
  using llvm::sys::path::parent_path;
  return joinPath(parent_path(parent_path(selfPath())), Relative);
}

Expected<std::unique_ptr<llvm::MemoryBuffer>>
accel::readFile(const Twine &Path) {
  fs::file_status Status;
  if (std::error_code EC = fs::status(Path, Status))
    return makeError("cannot read " + Path + ": " + EC.message());
  if (!fs::is_regular_file(Status))
    return makeError("cannot read " + Path + ": not a regular file");
  auto File = llvm::MemoryBuffer::getFile(Path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (!File)
    return makeError("cannot read " + Path + ": " + File.getError().message());
  return std::move(*File);
}

Error accel::writeFile(const Twine &Path, StringRef Contents) {
  std::error_code EC;
  llvm::raw_fd_ostream Out(Path.str(), EC);
  if (!EC) {
    Out << Contents;
    Out.close();
    EC = Out.error();
    Out.clear_error();
  }
  return EC ? makeError("cannot write " + Path + ": " + EC.message())
            : Error::success();
}

Scratch::~Scratch() {
  if (!Root.empty())
    std::ignore = fs::remove_directories(Root);
}

Expected<std::string> Scratch::add(StringRef Name, StringRef Contents) {
  // Compilers fall back in the same way from a TMPDIR that is no longer there.
  for (StringRef Parent :
       {environment("TMPDIR"), {"/tmp"}, {"/var/tmp"}, {"."}}) {
    if (!Root.empty() || Parent.empty())
      continue;
    std::string Pattern = joinPath(realPath(Parent), "accel-XXXXXX");
    if (mkdtemp(Pattern.data()))
      Root = Pattern;
  }
  if (Root.empty())
    return makeError("cannot make a temporary directory; set TMPDIR");

  // A directory of its own lets a file keep the name of the one it replaces.
  std::string Directory = joinPath(Root, Twine(Count++));
  std::ignore = fs::create_directory(Directory);
  std::string Path = joinPath(Directory, Name);
  if (Error E = writeFile(Path, Contents))
    return E;
  return Path;
}
