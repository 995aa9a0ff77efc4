//===- Registrar.cpp - Registering host memory with CUDA ------------------===//
//
// CUDA refuses a registration that overlaps another, and a copy that is only
// partly within one. It does not notice when registered memory is unmapped, and
// goes on transferring the old pages.
//
//===----------------------------------------------------------------------===//

#include "Device/Cuda/Driver.h"

#include <bit>
#include <cstring>

using namespace accel;

namespace {

class CudaRegistrar final : public Registrar {
public:
  explicit CudaRegistrar(const DeviceInfo &About);

  bool isDriverShared() override;
  bool isPinnedByProgram(Range Bytes) override;
  std::optional<std::string> pin(Range Pages) override;
  void unpin(Range Pages) override;
  const std::byte *readThroughDevice(const Copy &Runs) override;
  double time(const std::function<void()> &Work) override;

private:
  /// Makes the context current while it is in scope.
  struct Entered {
    explicit Entered(const CudaRegistrar &Of)
        : Cu(Of.Cu), Callers(Cu.enter(Of.Context)) {}
    ~Entered() { Cu.leave(Callers); }

    const CudaDriver &Cu;
    const CUstreamCaptureMode Callers;
  };

  void prepareQueue();

  const CudaDriver Cu;
  CUcontext Context = nullptr;
  bool IsShared;
  /// These are made when they are first needed.
  CUstream Stream = nullptr;
  std::array<CUevent, 2> Stamps{};
  std::optional<Sentinel> OnDevice;
  void *OnHost = nullptr;
};

} // namespace

CudaRegistrar::CudaRegistrar(const DeviceInfo &About)
    : IsShared(About.IsDriverShared) {
  CUdevice Gpu = 0;
  ACCEL_CU(cuDeviceGet, &Gpu, About.Index);
  ACCEL_CU(cuDevicePrimaryCtxRetain, &Context, Gpu);
}

/// accel never leaves a context current, and CUDA's runtime always does.
bool CudaRegistrar::isDriverShared() {
  CUcontext Current = nullptr;
  ACCEL_CU(cuCtxGetCurrent, &Current);
  return IsShared |= Current != nullptr;
}

/// UCX registers the buffers that MPI gives it, and releases them only some
/// time after they have been freed. The driver cannot tell its registrations
/// from the program's own, nor from memory that CUDA has allocated.
static bool hasRegistrationCache() {
  return dl_iterate_phdr(
      [](dl_phdr_info *Module, size_t, void *) {
        return std::strstr(Module->dlpi_name, "libuct_cuda.so") ? 1 : 0;
      },
      nullptr);
}

bool CudaRegistrar::isPinnedByProgram(Range Bytes) {
  const Entered Guard(*this);
  unsigned Kind = 0, IsManaged = 0;
  CUdeviceptr Start = 0;
  size_t Size = 0;
  std::array Which{
      CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
      CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void *, Which.size()> Results{&Kind, &IsManaged, &Start, &Size};
  // A driver that will not say has only the staged route to lose.
  if (Cu.cuPointerGetAttributes(Which.size(), Which.data(), Results.data(),
                                Bytes.Begin) != CUDA_SUCCESS ||
      Kind != CU_MEMORYTYPE_HOST || IsManaged ||
      !contains({int64_t(Start), int64_t(Start + Size)}, Bytes))
    return false;
  // Older drivers have neither this attribute nor read-only registrations.
  unsigned Access = 0;
  CUpointer_attribute Asked = CU_POINTER_ATTRIBUTE_ACCESS_FLAGS;
  void *Answer = &Access;
  Cu.cuPointerGetAttributes(1, &Asked, &Answer, Bytes.Begin);
  return Access != CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ &&
         !hasRegistrationCache();
}

std::optional<std::string> CudaRegistrar::pin(Range Pages) {
  const Entered Guard(*this);
  const CUresult Result =
      Cu.cuMemHostRegister(std::bit_cast<void *>(Pages.Begin), Pages.size(),
                           CU_MEMHOSTREGISTER_PORTABLE);
  if (Result == CUDA_SUCCESS)
    return std::nullopt;
  // If the device has failed, the transfers that follow will show it.
  return "cuMemHostRegister failed with " + Cu.nameOf(Result);
}

void CudaRegistrar::unpin(Range Pages) {
  const Entered Guard(*this);
  const CUresult Result =
      Cu.cuMemHostUnregister(std::bit_cast<void *>(Pages.Begin));
  // The program's reset of the device has then done it.
  if (Result != CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED)
    Cu.check(Result, "cuMemHostUnregister");
}

void CudaRegistrar::prepareQueue() {
  if (!OnDevice)
    OnDevice.emplace(Cu, MaxReadBytes);
  OnDevice->check();
  if (!Stream)
    ACCEL_CU(cuStreamCreate, &Stream, CU_STREAM_NON_BLOCKING);
}

const std::byte *CudaRegistrar::readThroughDevice(const Copy &Runs) {
  const Entered Guard(*this);
  prepareQueue();
  if (!OnHost)
    ACCEL_CU(cuMemHostAlloc, &OnHost, MaxReadBytes, 0);
  Cu.copy({Runs.Host, Runs.HostPitch, 0, Runs.Width, Runs.Width, Runs.Count},
          /*IsUp=*/true, OnDevice->address(), Stream);
  ACCEL_CU(cuMemcpyDtoHAsync, OnHost, OnDevice->address(),
           Runs.Width * Runs.Count, Stream);
  ACCEL_CU(cuStreamSynchronize, Stream);
  return static_cast<const std::byte *>(OnHost);
}

double CudaRegistrar::time(const std::function<void()> &Work) {
  const Entered Guard(*this);
  prepareQueue();
  for (CUevent &Stamp : Stamps) {
    if (!Stamp)
      ACCEL_CU(cuEventCreate, &Stamp, CU_EVENT_DEFAULT);
    if (&Stamp == &Stamps.back())
      Work();
    ACCEL_CU(cuEventRecord, Stamp, Stream);
    ACCEL_CU(cuEventSynchronize, Stamp);
  }
  float Milliseconds = 0;
  Cu.check(Cu.ElapsedTime(&Milliseconds, Stamps.front(), Stamps.back()),
           "cuEventElapsedTime");
  return Milliseconds / 1e3;
}

std::unique_ptr<Registrar> cuda::openRegistrar(const DeviceInfo &About) {
  return std::make_unique<CudaRegistrar>(About);
}
