//===- ReportFile.cpp - Where the report goes -----------------------------===//

#include "Core/ReportFile.h"

#include "Core/Message.h"
#include "Core/Report.h"

#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <memory>
#include <sys/stat.h>
#include <unistd.h>

using namespace accel;

/// The process's MPI rank, as its launcher gives it, or 0.
static long rank() {
  // A launcher inside a Slurm job knows better than Slurm does.
  for (const char *Name :
       {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK",
        "PALS_RANKID", "SLURM_PROCID"})
    if (const char *Value = secure_getenv(Name))
      return std::strtol(Value, nullptr, 10);
  return 0;
}

static bool writeTo(const std::string &Path, int Flags, std::string_view Text) {
  int File = open(Path.c_str(), O_WRONLY | O_CLOEXEC | Flags, 0666);
  if (File < 0)
    return false;
  bool Written = writeAll(File, Text);
  return close(File) == 0 && Written;
}

/// Replaces a regular file in one step, so that no reader sees half a report.
static bool replaceFile(const std::string &Path, std::string_view Text) {
  struct stat Status;
  if (lstat(Path.c_str(), &Status) == 0 && !S_ISREG(Status.st_mode))
    return writeTo(Path, O_CREAT | O_TRUNC, Text);
  std::string Temporary =
      format("%s.%ld-%d.tmp", Path.c_str(), rank(), getpid());
  if (writeTo(Temporary, O_CREAT | O_TRUNC | O_NOFOLLOW, Text) &&
      rename(Temporary.c_str(), Path.c_str()) == 0)
    return true;
  unlink(Temporary.c_str());
  // The file may be writable where its directory is not.
  return writeTo(Path, O_CREAT | O_TRUNC, Text);
}

ReportFile::ReportFile(std::string Pattern)
    : Pattern(std::move(Pattern)), Owner(getpid()) {
  std::unique_ptr<char, void (*)(void *)> Current(getcwd(nullptr, 0), free);
  if (Current && !this->Pattern.starts_with('/'))
    Directory = std::string(Current.get()) + '/';
}

std::string ReportFile::path() const {
  std::string Path = Directory;
  bool HasPid = false;
  for (size_t I = 0; I < Pattern.size(); ++I) {
    char Code = Pattern[I] == '%' ? Pattern[I + 1] : '\0';
    HasPid |= Code == 'p';
    if (Code == 'p' || Code == 'r') {
      Path += std::to_string(Code == 'p' ? getpid() : rank());
      ++I;
    } else {
      Path += Pattern[I];
      I += Code == '%' ? 1 : 0;
    }
  }
  // A forked child must not overwrite its parent's report.
  if (!HasPid && getpid() != Owner)
    Path += "." + std::to_string(getpid());
  return Path;
}

void ReportFile::update(const Statistics &Stats) {
  uint64_t Calls = Stats.calls();
  if (Pattern.empty() || CallsWritten.exchange(Calls) == Calls)
    return;
  if (Pattern == "stderr") {
    writeAll(STDERR_FILENO, renderTable(Stats));
    return;
  }
  std::string Path = path();
  if (!replaceFile(Path, renderJson(Stats)) && !Warned.exchange(true))
    warn(format("cannot write the report to %s (ACCEL_REPORT): %s",
                Path.c_str(), std::strerror(errno)));
}
