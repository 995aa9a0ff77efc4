//===- Attributes.cpp - What CUDA says about its devices ------------------===//
//
// None of this needs a context, so a device that would not pay is never
// started. Rates come from attributes and not from timing, so that tiling, and
// with it rounding, is the same from run to run.
//
//===----------------------------------------------------------------------===//

#include "Device/Cuda/Driver.h"

#include <atomic>
#include <cstdlib>

using namespace accel;

int CudaDriver::version() const {
  int Version = 0;
  check(cuDriverGetVersion(&Version), "cuDriverGetVersion");
  return Version;
}

int CudaDriver::attribute(CUdevice Gpu, CUdevice_attribute Which) const {
  int Value = 0;
  check(cuDeviceGetAttribute(&Value, Which, Gpu), "cuDeviceGetAttribute");
  return Value;
}

int CudaDriver::capability(CUdevice Gpu) const {
  return 10 * attribute(Gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         attribute(Gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

/// The choice must not change when the program loads another cuBLAS: handles
/// and cuSOLVER belong to one release.
const CublasRelease &CudaDriver::cublasFor(CUdevice Gpu) const {
  static std::atomic<const CublasRelease *> Chosen;
  const int Own = capability(Gpu);
  if (!Chosen) {
    int Count = 0;
    check(cuDeviceGetCount(&Count), "cuDeviceGetCount");
    std::vector<int> All(Count, Own);
    for (int Index = 0; Count > 1 && Index < Count; ++Index) {
      CUdevice Other = 0;
      check(cuDeviceGet(&Other, Index), "cuDeviceGet");
      All[Index] = capability(Other);
    }
    const CublasRelease *None = nullptr;
    const auto *New = new CublasRelease(findCublas(version(), Own, All));
    if (!Chosen.compare_exchange_strong(None, New))
      delete New;
  }
  Chosen.load()->requireSupportFor(Own);
  return *Chosen;
}

static Profile estimateRates(const CudaDriver &Cu, CUdevice Gpu,
                             bool IsCoherent) {
  constexpr double SustainedShare = 0.82;
  auto Attribute = [&](CUdevice_attribute Which, int Least = 1) {
    return double(std::max(Cu.attribute(Gpu, Which), Least));
  };
  int Capability = Cu.capability(Gpu);
  int Lanes =
      Capability == 60 || (Capability >= 70 && Capability <= 80) ? 64 : 128;
  bool HasDoubleTensorCores = Capability == 80 || Capability == 90;

  Profile Rates;
  Rates.SingleFlops = SustainedShare * 2 * Lanes *
                      Attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *
                      1e3 * Attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 500000);
  Rates.DoubleFlops =
      Rates.SingleFlops * (HasDoubleTensorCores ? 2 : 1) /
      Attribute(CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO);
  Rates.MemoryRate =
      SustainedShare * 2e3 *
      Attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 500000) *
      Attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 64) / 8;
  // PCIe 5 came with Hopper, and PCIe 4 with Ampere.
  Rates.LinkRate = IsCoherent && Capability >= 90 ? 300e9
                   : Capability >= 90             ? 55e9
                   : Capability >= 80             ? 25e9
                                                  : 12e9;
  // An A100's uploads fall to half their rate while it downloads.
  Rates.Duplex = Capability >= 90 ? 2 : 1.5;
  return Rates;
}

/// It runs on the integer tensor cores. The shares are those that have been
/// published for a GH200, a B200 and an RTX 5080, at order 8,192.
double accel::emulatedFlops(int Capability, const Profile &Rates) {
  if (Capability == 80 || Capability == 90)
    return 0.56 * Rates.SingleFlops;
  if (Capability == 100)
    return 1.4 * Rates.SingleFlops;
  const bool IsConsumers =
      Capability / 10 == 8 || Capability == 110 || Capability / 10 == 12;
  return IsConsumers ? 0.22 * Rates.SingleFlops : 0;
}

static bool isEmulationAsked() {
  const char *Value = getenv("CUBLAS_EMULATE_DOUBLE_PRECISION");
  return Value && std::string_view(Value) == "1";
}

/// Emulation came with CUDA 13.0 update 2. Its workspace is 2 to 5 GB for large
/// products.
static void allowForEmulation(const CudaDriver &Cu, CUdevice Gpu,
                              DeviceInfo &About) {
  constexpr size_t WorkspaceBytes = 5'000'000'000;
  if (!isEmulationAsked() || Cu.version() < 13000)
    return;
  About.Rates.EmulatedFlops = emulatedFlops(Cu.capability(Gpu), About.Rates);
  if (About.Rates.EmulatedFlops > 0)
    About.LibraryBytes = std::min(WorkspaceBytes, About.TotalMemory / 3);
}

static int nodeOf(const CudaDriver &Cu, CUdevice Gpu) {
  // CU_DEVICE_ATTRIBUTE_NUMA_CONFIG and _NUMA_ID, which came with CUDA 12.2. An
  // older driver refuses them.
  constexpr int Configuration = 130, Id = 131;
  int IsNode = 0, Node = -1;
  Cu.cuDeviceGetAttribute(&IsNode, CUdevice_attribute(Configuration), Gpu);
  if (IsNode == 1)
    Cu.cuDeviceGetAttribute(&Node, CUdevice_attribute(Id), Gpu);
  return Node;
}

static DeviceInfo describeDevice(const CudaDriver &Cu, int Index) {
  CUdevice Gpu = 0;
  ACCEL_CU(cuDeviceGet, &Gpu, Index);
  std::array<char, 256> Name{};
  ACCEL_CU(cuDeviceGetName, Name.data(), Name.size() - 1, Gpu);
  DeviceInfo About{&cuda::Row, Index, Name.data(), {}};
  ACCEL_CU(cuDeviceTotalMem, &About.TotalMemory, Gpu);
  if (Cu.cuDeviceGetPCIBusId(Name.data(), Name.size() - 1, Gpu) == CUDA_SUCCESS)
    About.Address = Name.data();
  // With the first attribute alone, every access is a page fault.
  About.IsCoherent =
      Cu.attribute(Gpu, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS) &&
      Cu.attribute(
          Gpu,
          CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES);
  if (About.IsCoherent)
    About.Node = nodeOf(Cu, Gpu);
  About.Rates = estimateRates(Cu, Gpu, About.IsCoherent);
  allowForEmulation(Cu, Gpu, About);
  return About;
}

static bool isStarted(const CudaDriver &Cu, int Index) {
  CUdevice Gpu = 0;
  unsigned Flags = 0;
  int IsActive = 0;
  ACCEL_CU(cuDeviceGet, &Gpu, Index);
  ACCEL_CU(cuDevicePrimaryCtxGetState, Gpu, &Flags, &IsActive);
  return IsActive;
}

std::vector<DeviceInfo> cuda::list(bool) {
  CudaDriver Cu;
  int Count = 0;
  ACCEL_CU(cuDeviceGetCount, &Count);
  if (Count == 0)
    Cu.check(CUDA_ERROR_NO_DEVICE, "cuDeviceGetCount");
  std::vector<DeviceInfo> Found;
  Found.reserve(Count);
  bool IsShared = false;
  for (int Index = 0; Index < Count; ++Index) {
    Found.push_back(describeDevice(Cu, Index));
    IsShared |= isStarted(Cu, Index);
  }
  for (DeviceInfo &Each : Found)
    Each.IsDriverShared = IsShared;
  return Found;
}
