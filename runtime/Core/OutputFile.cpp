//===- OutputFile.cpp - A file that a variable asks for -------------------===//

#include "Core/OutputFile.h"

#include "Core/Message.h"

#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <memory>
#include <sys/stat.h>
#include <unistd.h>

using namespace accel;

static bool writeTo(const std::string &Path, int Flags, std::string_view Text) {
  int File = open(Path.c_str(), O_WRONLY | O_CLOEXEC | Flags, 0666);
  if (File < 0)
    return false;
  bool Written = writeAll(File, Text);
  return close(File) == 0 && Written;
}

bool accel::replaceFile(const std::string &Path, std::string_view Text) {
  struct stat Status;
  if (lstat(Path.c_str(), &Status) == 0 && !S_ISREG(Status.st_mode))
    return writeTo(Path, O_CREAT | O_TRUNC, Text);
  std::string Temporary = format("%s.%d.tmp", Path.c_str(), getpid());
  if (writeTo(Temporary, O_CREAT | O_TRUNC | O_NOFOLLOW, Text) &&
      rename(Temporary.c_str(), Path.c_str()) == 0)
    return true;
  unlink(Temporary.c_str());
  // The file may be writable where its directory is not.
  return writeTo(Path, O_CREAT | O_TRUNC, Text);
}

OutputFile::OutputFile(const char *What, const char *Variable,
                       std::string Pattern, const Rank &Self)
    : What(What), Variable(Variable), Pattern(std::move(Pattern)), Self(Self),
      Owner(getpid()) {
  std::unique_ptr<char, void (*)(void *)> Current(getcwd(nullptr, 0), free);
  if (Current && !this->Pattern.starts_with('/'))
    Directory = std::string(Current.get()) + '/';
}

std::string OutputFile::path() const {
  std::string Path = Directory;
  bool HasPid = false, HasRank = false;
  for (size_t I = 0; I < Pattern.size(); ++I) {
    char Code = Pattern[I] == '%' ? Pattern[I + 1] : '\0';
    HasPid |= Code == 'p';
    HasRank |= Code == 'r';
    if (Code == 'p' || Code == 'r') {
      Path += std::to_string(Code == 'p' ? getpid() : Self.Global);
      ++I;
    } else {
      Path += Pattern[I];
      I += Code == '%' ? 1 : 0;
    }
  }
  if (Path.starts_with("/dev/") && !Path.starts_with("/dev/shm/"))
    return Path;
  // No process may overwrite another's file. Two nodes can have the same ids.
  if (!HasRank && Self.HasPeers)
    Path += "." + std::to_string(Self.Global);
  if (!HasPid && getpid() != Owner)
    Path += "." + std::to_string(getpid());
  return Path;
}

void OutputFile::replace(std::string_view Text) const {
  std::string Path = path();
  if (!replaceFile(Path, Text) && !Warned.exchange(true))
    warn(format("cannot write the %s to %s (%s): %s", What, Path.c_str(),
                Variable, std::strerror(errno)));
}
