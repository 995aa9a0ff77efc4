//===- Backend.h - What the runtime needs of a vendor ---------------------===//

#ifndef ACCEL_DEVICE_BACKEND_H
#define ACCEL_DEVICE_BACKEND_H

#include "Device/Registrar.h"
#include "Support/Launcher.h"

namespace accel {

/// A vendor's interface to its devices. The functions throw DeviceError.
struct Backend {
  /// As ACCEL_BACKEND spells it, and as messages do.
  const char *Key, *Name;
  /// The names of its libraries. Without the second, it has no LAPACK.
  const char *BlasName, *SolverName = nullptr;
  /// Words for remedies: what a build needs, the tool that shows a device's
  /// state, the command that shows its link, and what to do if the solver errs.
  const char *Headers, *Monitor, *LinkQuery = "", *SolverRemedy = "";
  /// The node has a GPU of this vendor if the first file exists. If none does,
  /// the backend is asked only when it is the first, or the user's choice.
  std::array<const char *, 4> DeviceFiles{};
  DeviceNumbering Numbering{};
  DeviceLimits Limits{};
  /// Whether it can offer the host's own processor as a device.
  bool OffersCpu = false;
  /// Whether each context compiles its kernels when they are first used.
  bool CompilesKernels = false;
  /// Whether a device's attributes give its rates, rather than a rough guess.
  bool KnowsRates = false;
  /// Whether a thread of this name is one that the driver has renamed.
  bool (*IsDriverThread)(std::string_view Name) = nullptr;

  // The rest is null if the runtime was built without the vendor's headers.

  /// Returns at least one device. \p IsChosen says that the user has asked for
  /// this backend.
  std::vector<DeviceInfo> (*List)(bool IsChosen) = nullptr;
  std::unique_ptr<Device> (*Open)(const DeviceInfo &) = nullptr;
  /// For a device that has been opened. It is null if the vendor has no way to
  /// pin memory that exists already.
  std::unique_ptr<Registrar> (*OpenRegistrar)(const DeviceInfo &) = nullptr;
  /// Returns the solver library's path. Loading it is slow and takes the
  /// loader's lock, so it is done before a device context is held.
  std::string (*LoadSolver)(const DeviceInfo &) = nullptr;
  /// For accel doctor: these print what they find out about the driver, and
  /// about a device that \p Sharers ranks use.
  void (*ExamineDriver)() = nullptr;
  void (*ExamineDevice)(const DeviceInfo &, int Sharers) = nullptr;
};

/// The backend that \p Key names in any letter case, or null.
const Backend *findBackend(const std::string &Key);

/// The devices of \p Chosen or, if that is null, of the first backend that has
/// any. Throws DeviceError rather than return none.
std::vector<DeviceInfo> listDevices(const Backend *Chosen);

/// As Backend::LoadSolver, but a missing function is an error too.
std::string loadSolver(const DeviceInfo &About);

} // namespace accel

#endif // ACCEL_DEVICE_BACKEND_H
