//===- HostMemory.cpp - How much more memory a process can use ------------===//

#include "Support/HostMemory.h"

#include "Support/KernelFiles.h"

#include <algorithm>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

using namespace accel;

static std::optional<int64_t> numberIn(const std::string &Path,
                                       std::string_view Mark = "\n") {
  return numberAfter('\n' + readKernelFile(Path), Mark);
}

int64_t accel::spareHostBytes(const std::string &Root) {
  int64_t Spare = numberIn(Root + "/proc/meminfo", "\nMemAvailable:")
                      .value_or(INT64_MAX / 1024) *
                  1024;

  struct Version {
    const char *Mark, *Mount, *Limit, *Usage, *Reclaimable;
  };
  const std::string Groups = '\n' + readKernelFile(Root + "/proc/self/cgroup");
  for (const Version &V :
       {Version{"\n0::", "", "/memory.max", "/memory.current",
                "\ninactive_file"},
        {":memory:", "/memory", "/memory.limit_in_bytes",
         "/memory.usage_in_bytes", "\ntotal_inactive_file"}}) {
    // Slurm puts its limit on a group above the task's own.
    for (std::optional<std::string> Group = valueAfter(Groups, V.Mark);
         Group;) {
      std::string Path = Root;
      Path.append("/sys/fs/cgroup").append(V.Mount).append(*Group);
      if (std::optional<int64_t> Limit = numberIn(Path + V.Limit))
        Spare = std::min(
            Spare,
            *Limit - std::max<int64_t>(
                         numberIn(Path + V.Usage).value_or(0) -
                             numberIn(Path + "/memory.stat", V.Reclaimable)
                                 .value_or(0),
                         0));
      size_t Slash = Group->rfind('/');
      Group = Slash == Group->npos ? std::nullopt
                                   : std::optional(Group->substr(0, Slash));
    }
  }
  return Spare;
}

int64_t accel::pageBytes() { return sysconf(_SC_PAGESIZE); }

int64_t accel::residentBytes() {
  constexpr int ResidentPages = 24;
  return processStatus(ResidentPages).value_or(0) * pageBytes();
}

bool accel::isAddressSpaceLimited() {
  rlimit Limit{};
  return getrlimit(RLIMIT_AS, &Limit) == 0 && Limit.rlim_cur <= INT64_MAX;
}

int64_t accel::spareAddressSpace() {
  constexpr int VirtualSize = 23;
  rlimit Limit{};
  if (getrlimit(RLIMIT_AS, &Limit) != 0 || Limit.rlim_cur > INT64_MAX)
    return INT64_MAX;
  // The main thread has no size once it has ended.
  const std::string Thread =
      "/proc/self/task/" + std::to_string(syscall(SYS_gettid));
  return int64_t(Limit.rlim_cur) -
         processStatus(VirtualSize, Thread).value_or(int64_t(Limit.rlim_cur));
}
