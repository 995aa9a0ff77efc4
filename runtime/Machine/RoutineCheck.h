//===- RoutineCheck.h - One routine on the device, against the host -------===//

#ifndef ACCEL_MACHINE_ROUTINECHECK_H
#define ACCEL_MACHINE_ROUTINECHECK_H

#include "Machine/HostLibrary.h"

namespace accel {

/// The ways in which a call can reach a device.
enum class CheckedRoute : uint8_t { InCore, OutOfCore, Resident, Batched };
inline constexpr std::array RouteNames{"in core", "out of core", "resident",
                                       "batched"};

/// Whether the runtime has that route for the routine.
bool takesRoute(const Routine &R, CheckedRoute Way);

/// It is sent through a pipe.
struct Verdict {
  enum Kind : uint8_t { Right, Wrong, NotOffloaded };

  Kind Outcome = Right;
  /// How many calls were right, and the largest order among them.
  int64_t Calls = 0, Order = 0;
  std::array<char, 512> Why{}, Remedy{};
  /// Whether the process has lost its device, and can make no more checks.
  bool EndsProcess = false;

  Verdict &set(Kind New, std::string_view Text, std::string_view ToDo = "");
};

/// Sets the variables that send every call of this process to \p Device by
/// \p Way, and starts the device. Throws DeviceError.
void enterRoute(CheckedRoute Way, int Device);

/// Tries every combination of flags, and then larger problems for about
/// \p Seconds.
Verdict checkRoutine(const Routine &R, const HostLibrary::Entry &Host,
                     CheckedRoute Way, double Seconds);

bool hasLostDevice();

} // namespace accel

#endif // ACCEL_MACHINE_ROUTINECHECK_H
