//===- Wrap.cpp - accel wrap ----------------------------------------------===//

#include "Driver/Wrap.h"

#include "Support/BuildOptions.h"
#include "Support/Process.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <map>

using namespace accel;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

/// Users keep their scripts, and this is how later releases know them.
constexpr StringRef Header = "#!/bin/sh\n# Written by 'accel wrap'.\n";

static bool isWrapper(const Twine &Path) {
  if (!isProgram(Path))
    return false;
  auto Start = llvm::MemoryBuffer::getFileSlice(Path, Header.size(), 0);
  return Start && (*Start)->getBuffer() == Header;
}

static Strings pathWithoutWrappers(StringRef Name) {
  Strings Directories = searchPath();
  llvm::erase_if(Directories, [&](const std::string &Directory) {
    return isWrapper(joinPath(Directory, Name));
  });
  return Directories;
}

void accel::takeWrappersOffPath(StringRef Name) {
  if (Strings Rest = pathWithoutWrappers(Name); Rest != searchPath())
    setenv("PATH", llvm::join(Rest, ":").c_str(), 1);
}

static std::string shellQuote(StringRef Text) {
  return "'" + llvm::join(llvm::split(Text, '\''), "'\\''") + "'";
}

/// Links are not resolved: mpicc and clang++ behave according to their names.
static std::string absolute(StringRef Path) {
  llvm::SmallString<128> Result(Path);
  std::ignore = fs::make_absolute(Result);
  path::remove_dots(Result);
  return std::string(Result);
}

static Expected<std::string> findRealCompiler(StringRef Name) {
  std::optional<std::string> Found =
      Name.contains('/') ? findProgram(Name)
                         : findIn(pathWithoutWrappers(Name), Name);
  if (!Found)
    return makeError("cannot find the compiler '" + Name + "'");
  if (isWrapper(*Found))
    return makeError(Name + " is a wrapper already; name the real compiler");
  return absolute(*Found);
}

static Expected<std::string> scriptFor(const std::string &Compiler,
                                       ArrayRef<std::string> Options) {
  std::string Script =
      Header.str() + "exec " + shellQuote(installedPath("bin/accelcc"));
  Script += " " + shellQuote("--accel-compiler=" + Compiler);
  for (StringRef Option : Options) {
    BuildOptions Parsed;
    if (Error E = Parsed.apply(Option))
      return E;
    if (!Parsed.Compiler.empty())
      return makeError(
          "name the compiler as an argument, not with --accel-compiler");
    Script += " " + shellQuote(StringRef(Parsed.Linker).contains('/')
                                   ? "--accel-linker=" + absolute(Parsed.Linker)
                                   : Option.str());
  }
  return Script + " \"$@\"\n";
}

Error accel::writeWrappers(StringRef Directory, ArrayRef<std::string> Options,
                           ArrayRef<std::string> Compilers) {
  // Nothing is written unless everything can be.
  std::map<std::string, std::string> Scripts;
  for (const std::string &Name : Compilers) {
    Expected<std::string> Real = findRealCompiler(Name);
    if (!Real)
      return Real.takeError();
    Expected<std::string> Script = scriptFor(*Real, Options);
    if (!Script)
      return Script.takeError();
    std::string Path = joinPath(Directory, path::filename(Name));
    if ((fs::exists(Path) || fs::is_symlink_file(Path)) && !isWrapper(Path))
      return makeError(
          Path + " exists and is not a wrapper; choose another directory");
    if (Scripts.try_emplace(Path, *Script).first->second != *Script)
      return makeError("two of the compilers are called " +
                       path::filename(Name) +
                       "; wrap them into different directories");
  }

  if (std::error_code EC = fs::create_directories(Directory, true, fs::all_all))
    return makeError("cannot make " + Directory + ": " + EC.message());
  for (const auto &[Path, Script] : Scripts) {
    if (Error E = writeFile(Path, Script))
      return E;
    if (std::error_code EC =
            fs::setPermissions(Path, fs::perms(fs::all_all & ~fs::getUmask())))
      return llvm::createFileError(Path, EC);
  }
  return Error::success();
}
