//===- ProcessInfo.h - What a process learns from its environment ---------===//

#ifndef ACCEL_EXECUTION_PROCESSINFO_H
#define ACCEL_EXECUTION_PROCESSINFO_H

#include "Device/Backend.h"
#include "Heap/Abi.h"
#include "Model/Options.h"
#include "Model/SavedProfile.h"

namespace accel {

struct ProcessInfo {
  Options Opts{};
  Rank Self{};
  int Cores = 1;
  /// The backend that ACCEL_BACKEND names, or null for any.
  const Backend *Chosen = nullptr;
  /// The profile that ACCEL_PROFILE names.
  std::optional<SavedProfile> Saved{};
  /// Null unless the program has the pinned heap.
  const abi::Heap *Heap = nullptr;

  /// A bad value is left out, and adds to \p Mistakes.
  static ProcessInfo read(const char *const *Environment,
                          std::vector<DeviceError> &Mistakes);
};

/// Rank binding: the devices of \p Found that are this process's, and how many
/// ranks share each.
std::pair<std::vector<DeviceInfo>, int>
bindDevices(std::vector<DeviceInfo> Found, const ProcessInfo &Here);

} // namespace accel

#endif // ACCEL_EXECUTION_PROCESSINFO_H
