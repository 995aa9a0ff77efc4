//===- Fix.cpp - Writing rewritten loop nests back ------------------------===//
//
// The new text is first parsed under each of the file's commands, since
// cblas.h may be missing or may clash with the program's own names. It is then
// written beside the file and renamed over it, so the file is never half
// written.
//
//===----------------------------------------------------------------------===//

#include "Scan/Fix.h"

#include "Scan/Parse.h"
#include "Support/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <sys/stat.h>
#include <unistd.h>

using namespace accel;
using namespace accel::scan;
namespace fs = llvm::sys::fs;

static std::string applyEdits(StringRef Source, ArrayRef<Nest *> Nests) {
  std::vector<Edit> Edits;
  for (const Nest *N : Nests)
    if (N->Include && Edits.empty())
      Edits.push_back(*N->Include);
  for (const Nest *N : Nests)
    Edits.push_back(N->Change);

  std::string Text;
  size_t Done = 0;
  for (const Edit &E : Edits) {
    Text += Source.slice(Done, E.Begin);
    Text += E.Text;
    Done = E.End;
  }
  return Text + Source.substr(Done).str();
}

static std::error_code fill(int File, StringRef Text, const struct stat &Old) {
  llvm::raw_fd_ostream Out(File, /*shouldClose=*/false, /*unbuffered=*/true);
  Out << Text;
  if (std::error_code EC = Out.error()) {
    Out.clear_error();
    return EC;
  }
  // Only root can give a file away, but a member of the group can keep that.
  if (fchown(File, Old.st_uid, Old.st_gid) != 0)
    std::ignore = fchown(File, -1, Old.st_gid);
  if (fchmod(File, Old.st_mode & 07777) != 0 || fsync(File) != 0)
    return llvm::errnoAsErrorCode();
  return {};
}

static Error replaceFile(const std::string &Path, StringRef Old,
                         StringRef New) {
  auto Current = readFile(Path);
  if (!Current)
    return Current.takeError();
  struct stat Status;
  if ((*Current)->getBuffer() != Old || stat(Path.c_str(), &Status) != 0)
    return makeError("it changed during the scan");
  if (!(Status.st_mode & 0222) || !fs::can_write(Path))
    return makeError("it is read-only");
  if (Status.st_nlink > 1)
    return makeError("it has other hard links, which would keep the old text");

  Expected<fs::TempFile> Temporary = fs::TempFile::create(
      joinPath(llvm::sys::path::parent_path(Path), ".accel-scan-%%%%%%%%"),
      fs::owner_read | fs::owner_write);
  if (!Temporary)
    return Temporary.takeError();
  std::error_code EC = fill(Temporary->FD, New, Status);
  // TempFile::keep would fall back to copying, which is not atomic.
  if (!EC)
    EC = fs::rename(Temporary->TmpName, Path);
  if (!EC)
    return Temporary->keep();
  llvm::consumeError(Temporary->discard());
  return llvm::errorCodeToError(EC);
}

Error scan::fixFile(ArrayRef<Command> Commands, StringRef Source,
                    ArrayRef<Nest *> Nests) {
  std::string Text = applyEdits(Source, Nests);
  Expected<std::vector<Parsed>> Checks = parseAll(Commands, Text);
  if (!Checks)
    return Checks.takeError();
  for (const Parsed &Check : *Checks)
    if (!Check.FirstError.empty())
      return makeError(
          "the result would not compile: " + Check.FirstError +
          (llvm::any_of(Nests, [](const Nest *N) { return N->Include; })
               ? "; to see this error, add #include <cblas.h> to the file"
               : ""));
  if (Error E = replaceFile(Nests.front()->Where.File, Source, Text))
    return E;
  for (Nest *N : Nests)
    N->IsFixed = true;
  return Error::success();
}
