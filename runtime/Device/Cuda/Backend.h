//===- Backend.h - CUDA's row of the table of vendors ---------------------===//

#ifndef ACCEL_DEVICE_CUDA_BACKEND_H
#define ACCEL_DEVICE_CUDA_BACKEND_H

#include "Device/Backend.h"

namespace accel::cuda {

std::vector<DeviceInfo> list(bool IsChosen);
std::unique_ptr<Device> open(const DeviceInfo &About);
std::unique_ptr<Registrar> openRegistrar(const DeviceInfo &About);
std::string loadCusolver(const DeviceInfo &About);
void examineDriver();
void examineDevice(const DeviceInfo &About, int Sharers);

/// The driver renames its threads, to "cuda-EvtHandlr" and to "cuda" with
/// eleven hexadecimal digits.
inline bool isDriverThread(std::string_view Name) {
  return Name == "cuda-EvtHandlr" ||
         (Name.size() == 15 && Name.starts_with("cuda") &&
          Name.find_first_not_of("0123456789abcdef", 4) == Name.npos);
}

inline constexpr Backend Row{
    .Key = "cuda",
    .Name = "CUDA",
    .BlasName = "cuBLAS",
    .SolverName = "cuSOLVER",
    .Headers = "the CUDA toolkit's headers",
    .Monitor = "nvidia-smi",
    .LinkQuery = "nvidia-smi -q",
    .SolverRemedy = "free some of the card's memory, or set "
                    "CUSOLVERDN_LOG_LEVEL=1 to learn more",
    .DeviceFiles = {"/dev/nvidiactl"},
    .Numbering = {"CUDA_VISIBLE_DEVICES", "/proc/driver/nvidia/gpus", "MIG-"},
    // The workspace of an eigenproblem is up to 4 n^2 elements, which cuSOLVER
    // counts in an int. Its 64-bit interface has refused orders not far above
    // this.
    .Limits = {.MaxPitchBytes = INT32_MAX - 256, .MaxEigenOrder = 23000},
    .KnowsRates = true,
    .IsDriverThread = isDriverThread,
#ifdef ACCEL_HAVE_CUDA
    .List = list,
    .Open = open,
    .OpenRegistrar = openRegistrar,
#ifdef ACCEL_HAVE_CUSOLVER
    .LoadSolver = loadCusolver,
#endif
    .ExamineDriver = examineDriver,
    .ExamineDevice = examineDevice,
#endif
};

} // namespace accel::cuda

#endif // ACCEL_DEVICE_CUDA_BACKEND_H
