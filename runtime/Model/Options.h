//===- Options.h - The run-time options -----------------------------------===//

#ifndef ACCEL_MODEL_OPTIONS_H
#define ACCEL_MODEL_OPTIONS_H

#include "Blas/Routine.h"

#include <bitset>
#include <optional>
#include <string>
#include <vector>

namespace accel {

enum class OffloadMode : uint8_t { Auto, Off, Always };
enum class ResidencyMode : uint8_t { Auto, Off, Always };

/// An amount of memory.
struct MemoryCap {
  double Amount;
  bool IsPercentage;

  double bytesOf(double Total) const {
    return IsPercentage ? Total * Amount / 100 : Amount;
  }
};

/// How accel advise tells the runtime of itself. It is not for users.
inline constexpr std::string_view AdviseHandover = "__accel_advise";

struct Options {
  OffloadMode Offload = OffloadMode::Auto;
  std::optional<uint64_t> Threshold;
  std::bitset<Routines.size()> Excluded;
  /// As it was given. The table of backends says whether it is one.
  std::string BackendKey;
  /// Empty for all.
  std::vector<int> Devices;
  std::optional<MemoryCap> DeviceMemory, PinnedMemory;
  ResidencyMode Residency = ResidencyMode::Auto;
  bool RequireDevice = false;
  bool Verify = false;
  /// The process runs under accel advise, which needs only the large calls.
  bool IsAdvising = false;
  std::string Profile;
  std::string Report;
  std::string Trace;

  /// Whether the user, and not the cost model, says which calls to offload.
  bool isForced() const { return Offload == OffloadMode::Always || Threshold; }
};

/// Reads the options from "NAME=value" strings. A bad value adds a line to
/// \p Warnings and leaves the default.
Options parseOptions(const char *const *Environment,
                     std::vector<std::string> &Warnings);

} // namespace accel

#endif // ACCEL_MODEL_OPTIONS_H
