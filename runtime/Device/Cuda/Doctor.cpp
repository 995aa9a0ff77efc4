//===- Doctor.cpp - What accel doctor asks of CUDA ------------------------===//

#include "Device/Cuda/Driver.h"
#include "Support/Finding.h"

using namespace accel;

void cuda::examineDriver() {
  // Without cuInit, which is where a driver that does not fit fails.
  Library Driver("libcuda.so.1");
  int Version = 0;
  if (Driver && Driver.get<decltype(&cuDriverGetVersion)>("cuDriverGetVersion")(
                    &Version) == CUDA_SUCCESS)
    finding::ok("driver",
                format("supports CUDA %d.%d (%s)", Version / 1000,
                       Version % 1000 / 10, Driver.path().c_str()),
                {{"cuda_version", Version}});
}

static void examineSharing(const CudaDriver &Cu, CUdevice Gpu, int Index,
                           int Sharers) {
  // CU_DEVICE_ATTRIBUTE_MPS_ENABLED, which a driver before CUDA 12.3 refuses.
  constexpr int MpsEnabled = 133;
  int HasMps = 0;
  bool Tells = Cu.cuDeviceGetAttribute(&HasMps, CUdevice_attribute(MpsEnabled),
                                       Gpu) == CUDA_SUCCESS;
  int Mode = Cu.attribute(Gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
  std::string Text =
      format("device %d %s; %s", Index,
             Mode == CU_COMPUTEMODE_DEFAULT      ? "takes any process"
             : Mode == CU_COMPUTEMODE_PROHIBITED ? "is closed to computing"
                                                 : "takes one process only",
             !Tells   ? "the driver does not say whether MPS is on"
             : HasMps ? "MPS is on"
                      : "MPS is off");
  if (Sharers == 1 || HasMps || !Tells)
    return finding::ok("compute mode", Text);
  if (Mode == CU_COMPUTEMODE_DEFAULT)
    return finding::advise(
        "compute mode", Text + format(", so its %d ranks take turns", Sharers),
        "run nvidia-cuda-mps-control -d on each node before the ranks start");
  finding::problem("compute mode",
                   Text + format(", but %d ranks want it", Sharers),
                   "run one rank for each GPU, or run nvidia-cuda-mps-control "
                   "-d on each node before the ranks start");
}

static void examineEmulation(const DeviceInfo &About, int Capability,
                             const CublasRelease &Blas) {
  constexpr double WorthMentioning = 1.5;
  const double Gain =
      emulatedFlops(Capability, About.Rates) / About.Rates.DoubleFlops;
  // CUDA 13.0 update 2 has cuBLAS 13.1.
  const bool HasIt = std::pair(Blas.Major, Blas.Minor) >= std::pair(13, 1);
  if (About.LibraryBytes && HasIt)
    return finding::ok(
        "emulation",
        format("it is on, and %zu MiB of device %d are left for its workspace",
               About.LibraryBytes >> 20, About.Index));
  if (Gain < WorthMentioning)
    return;
  finding::advise(
      "emulation",
      format("large double-precision GEMMs may be about %.0f times as fast on "
             "device %d if cuBLAS emulates them, which does not treat "
             "infinities, NaNs and signed zeros as IEEE 754 does",
             Gain, About.Index),
      std::string(HasIt ? "" : "with CUDA 13.0 update 2 or later, ") +
          "set CUBLAS_EMULATE_DOUBLE_PRECISION=1 if the program can do "
          "without those");
}

void cuda::examineDevice(const DeviceInfo &About, int Sharers) {
  CudaDriver Cu;
  CUdevice Gpu = 0;
  ACCEL_CU(cuDeviceGet, &Gpu, About.Index);
  examineSharing(Cu, Gpu, About.Index, Sharers);

  int Capability = Cu.capability(Gpu);
  const auto &[Major, Minor, Lib] = Cu.cublasFor(Gpu);
  finding::ok("cuBLAS",
              format("%d.%d suits the driver and device %d, of compute "
                     "capability %d.%d (%s)",
                     Major, Minor, About.Index, Capability / 10,
                     Capability % 10, Lib.path().c_str()));
  examineEmulation(About, Capability, Cu.cublasFor(Gpu));
}
