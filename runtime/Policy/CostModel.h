//===- CostModel.h - How long a call takes, wherever it runs --------------===//
//
// These functions have no side effects and read no clock.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_POLICY_COSTMODEL_H
#define ACCEL_POLICY_COSTMODEL_H

#include "Policy/History.h"
#include "Routines/Families.h"

#include <span>

namespace accel {

enum class SolverState : uint8_t { Unloaded, Loaded, Absent };

/// A device as this process has it, with its rates divided among the ranks that
/// share it.
struct DeviceModel {
  Profile Rates;
  int64_t Memory = INT64_MAX;
  /// What it would still cost to start.
  double StartUp = 0;
  /// Whether its inputs are migrated, and not copied.
  bool Migrates = false;
  bool IsUsable = true;
  SolverState Solver = SolverState::Unloaded;
  DeviceLimits Limits{};
};

/// A device, and its part of the dimension along which a call is split.
struct Partition {
  size_t Index = 0;
  Range Part;
};

/// One way to offload a call.
struct Placement {
  std::array<Partition, MaxDevices> Partitions{};
  size_t Count = 0;
  /// The operands that stay on the devices.
  MatrixSet Keeps{};
  Route Via{};
  /// The operands that have to be pinned first.
  MatrixSet Registers{};

  std::span<const Partition> partitions() const {
    return {Partitions.data(), Count};
  }
};

/// What to expect of a host that has not been timed: a tuned BLAS on every
/// core. To overrate the host can forgo a gain, but never cause a loss.
HostProfile assumedHost(int Cores);

/// The rates of a device for a process that has \p Cores to pack on, and shares
/// the device among \p Sharers processes. Ranks tend to call at the same
/// moment. The host's rates in \p Rates are for \p Threads threads.
Profile asSeenBy(Profile Rates, int Cores, int Sharers, double Threads = 1);

double hostSeconds(const Call &C, const HostProfile &Host);

/// Copies included. With \p IsSettled, for when what \p Where keeps has
/// arrived, and the blocks of the pinned heap that it registers are pinned.
double deviceSeconds(const Call &C, std::span<const DeviceModel> Devices,
                     const Placement &Where, const Reuses &Past,
                     bool IsSettled);

/// How many times the bytes of each matrix would be uploaded.
PerMatrix<double> countUploads(const Call &C,
                               std::span<const DeviceModel> Devices,
                               const Placement &Where);

/// Divides \p C among the devices of \p Where so that they finish together.
/// Returns false if a partition would be too thin to fill its device.
bool divide(const Call &C, std::span<const DeviceModel> Devices,
            const Reuses &Past, Placement &Where);

/// The part of C that a partition stands for. Of a triangle, it is whole
/// columns.
Rect areaOf(const Call &C, Range Part);

/// What loading a solver library is taken to cost, once a device has been
/// started.
inline constexpr double SolverStartUpSeconds = 0.5;

/// Whether the device's library takes a solver's call, and its memory holds the
/// matrices with the least workspace that is likely.
bool solverFits(const Call &C, const DeviceModel &Dev);

/// The two times for a solver's call. \p Resident is the share of A that the
/// device has.
double solverSecondsOnHost(const Call &C, const HostProfile &Host);
double solverSecondsOnDevice(const Call &C, const DeviceModel &Dev, bool Keeps,
                             double Resident, const Route &Via = {});

} // namespace accel

#endif // ACCEL_POLICY_COSTMODEL_H
