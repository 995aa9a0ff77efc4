//===- Device.cpp - The CUDA backend --------------------------------------===//
//
// The program may use CUDA itself, so this shares the primary context, leaves
// its flags alone, and is current only during a call. Its streams ignore the
// default stream.
//
// Nothing is released at exit or after a fault, when CUDA must not be called.
//
//===----------------------------------------------------------------------===//

#include "Device/Cuda/Cublas.h"
#include "Device/Cuda/Cusolver.h"
#include "Device/Cuda/Driver.h"

#include <utility>

using namespace accel;

namespace {

class CudaDevice final : public Device {
public:
  explicit CudaDevice(const DeviceInfo &About);

  void enter() override;
  void leave() noexcept override { Cu.leave(CaptureMode); }
  void select() override { ACCEL_CU(cuCtxSetCurrent, Context); }
  size_t availableMemory() override;
  bool resizeArena(size_t Bytes) override;
  std::byte *resizePinned(size_t Bytes) override;
  std::optional<Buffer> allocate(size_t Bytes) override;
  void release(Buffer Old) override { ACCEL_CU(cuMemFree, CUdeviceptr(Old)); }
  void move(Buffer To, size_t Offset, Buffer From, size_t Bytes) override;
  void drain() override;
  void quiesce() noexcept override;
  void stamp(Queue Q) override;
  std::vector<double> takeStamps() override;
  void upload(const Copy &C) override { copy(Queue::Upload, C); }
  void run(const Kernel &K) override;
  void download(const Copy &C) override { copy(Queue::Download, C); }
  void record(Queue Q, Event E) override {
    ACCEL_CU(cuEventRecord, event(E), stream(Q));
  }
  void waitFor(Queue Q, Event E) override {
    ACCEL_CU(cuStreamWaitEvent, stream(Q), event(E), 0);
  }
  bool isDone(Event E) override;
  void finish(Event E) override { ACCEL_CU(cuEventSynchronize, event(E)); }
#ifdef ACCEL_HAVE_CUSOLVER
  void startSolver() override {
    if (!Lapack)
      Lapack = openCusolver(stream(Queue::Compute), Arena, *Blas);
  }
#endif
  std::optional<size_t> workspaceFor(const Kernel &K) override {
    return Lapack->workspaceFor(K);
  }
  int64_t eigenvaluesFound() const override {
    return Lapack->eigenvaluesFound();
  }

private:
  void start();
  void makeCurrent() { CaptureMode = Cu.enter(Context); }
  CUstream stream(Queue Q) const { return Streams[size_t(Q)]; }
  CUevent event(Event E);
  void copy(Queue Q, const Copy &C) {
    Cu.copy(C, Q == Queue::Upload, addressOf(C.In, Arena), stream(Q));
  }

  const CudaDriver Cu;
  const size_t LibraryBytes;
  CUdevice Gpu = 0;
  CUcontext Context = nullptr;
  /// The caller's, while the context is current.
  CUstreamCaptureMode CaptureMode = CU_STREAM_CAPTURE_MODE_RELAXED;
  std::array<CUstream, 3> Streams{};
  std::vector<CUevent> Events;
  std::vector<CUevent> Stamps;
  size_t StampsUsed = 0;
  std::optional<Cublas> Blas;
  std::unique_ptr<Solver> Lapack;
  CUdeviceptr Arena = 0;
  size_t ArenaBytes = 0;
  void *Pinned = nullptr;
  std::optional<Sentinel> Intact;
};

} // namespace

CudaDevice::CudaDevice(const DeviceInfo &About)
    : LibraryBytes(About.LibraryBytes) {
  ACCEL_CU(cuDeviceGet, &Gpu, About.Index);
  CUresult Result = Cu.cuDevicePrimaryCtxRetain(&Context, Gpu);
  // Drivers differ in how they refuse a process that the compute mode bars.
  if ((Result == CUDA_ERROR_UNKNOWN || Result == CUDA_ERROR_INVALID_DEVICE) &&
      Cu.attribute(Gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) !=
          CU_COMPUTEMODE_DEFAULT)
    Result = CUDA_ERROR_DEVICE_UNAVAILABLE;
  Cu.check(Result, "cuDevicePrimaryCtxRetain");

  bool IsCurrent = false;
  try {
    makeCurrent();
    IsCurrent = true;
    start();
    leave();
  } catch (...) {
    if (IsCurrent)
      leave();
    // An idle context would keep its memory, and an exclusive device, occupied.
    Cu.cuDevicePrimaryCtxRelease(Gpu);
    throw;
  }
}

void CudaDevice::start() {
  for (CUstream &Stream : Streams)
    ACCEL_CU(cuStreamCreate, &Stream, CU_STREAM_NON_BLOCKING);
  Blas.emplace(Cu.cublasFor(Gpu).Lib, stream(Queue::Compute));
  Intact.emplace(Cu, 1);
}

void CudaDevice::run(const Kernel &K) {
  if (K.Does == Kernel::Routine && isLapack(K.Kind))
    return Lapack->run(K);
  if (K.Does == Kernel::Routine || K.Does == Kernel::Copy)
    return Blas->run(K, Arena);
  const View &C = K.Views[OpC];
  const int64_t Size = sizeOf(K.Element);
  const CUdeviceptr First = addressOf(C.In, Arena) + C.Offset * Size;
  ACCEL_CU(cuMemsetD2D32Async, First, C.Ld * Size, 0, K.M * Size / 4, K.N,
           stream(Queue::Compute));
  if (K.Does == Kernel::Zero)
    return;
  // Of the number 1, only the last 32 bits of the real part are not zero.
  const uint32_t One = isDouble(K.Element) ? std::bit_cast<uint64_t>(1.0) >> 32
                                           : std::bit_cast<uint32_t>(1.0F);
  ACCEL_CU(cuMemsetD2D32Async, First + sizeOfReal(K.Element) - 4,
           (C.Ld + 1) * Size, One, 1, std::min(K.M, K.N),
           stream(Queue::Compute));
}

void CudaDevice::enter() {
  makeCurrent();
  try {
    Intact->check();
  } catch (...) {
    leave();
    throw;
  }
}

size_t CudaDevice::availableMemory() {
  size_t Free = 0, Total = 0;
  ACCEL_CU(cuMemGetInfo, &Free, &Total);
  return ArenaBytes + Free - std::min(Free, LibraryBytes);
}

std::optional<Buffer> CudaDevice::allocate(size_t Bytes) {
  CUdeviceptr Address = 0;
  CUresult Result = Cu.cuMemAlloc(&Address, Bytes);
  if (Result == CUDA_ERROR_OUT_OF_MEMORY)
    return std::nullopt;
  Cu.check(Result, "cuMemAlloc");
  return Buffer(Address);
}

bool CudaDevice::resizeArena(size_t Bytes) {
  if (std::exchange(ArenaBytes, 0))
    release(Buffer(Arena));
  std::optional<Buffer> New = Bytes ? allocate(Bytes) : std::nullopt;
  if (New) {
    Arena = CUdeviceptr(*New);
    ArenaBytes = Bytes;
  }
  return New.has_value();
}

void CudaDevice::move(Buffer To, size_t Offset, Buffer From, size_t Bytes) {
  ACCEL_CU(cuMemcpyDtoDAsync, CUdeviceptr(To) + Offset, CUdeviceptr(From),
           Bytes, stream(Queue::Upload));
  ACCEL_CU(cuStreamSynchronize, stream(Queue::Upload));
}

void CudaDevice::drain() {
  for (CUstream Stream : Streams)
    ACCEL_CU(cuStreamSynchronize, Stream);
  StampsUsed = 0;
}

void CudaDevice::quiesce() noexcept {
  Cu.cuCtxSetCurrent(Context);
  for (CUstream Stream : Streams)
    Cu.cuStreamSynchronize(Stream);
}

void CudaDevice::stamp(Queue Q) {
  if (StampsUsed == Stamps.size())
    Stamps.emplace_back();
  if (!Stamps[StampsUsed])
    ACCEL_CU(cuEventCreate, &Stamps[StampsUsed], CU_EVENT_DEFAULT);
  ACCEL_CU(cuEventRecord, Stamps[StampsUsed++], stream(Q));
}

std::vector<double> CudaDevice::takeStamps() {
  std::vector<double> Seconds;
  for (CUevent Stamp : std::span(Stamps).first(std::exchange(StampsUsed, 0))) {
    float Milliseconds = 0;
    ACCEL_CU(cuEventSynchronize, Stamp);
    Cu.check(Cu.ElapsedTime(&Milliseconds, Stamps.front(), Stamp),
             "cuEventElapsedTime");
    Seconds.push_back(Milliseconds / 1e3);
  }
  return Seconds;
}

std::byte *CudaDevice::resizePinned(size_t Bytes) {
  if (Pinned)
    ACCEL_CU(cuMemFreeHost, Pinned);
  CUresult Result = Cu.cuMemHostAlloc(&Pinned, Bytes, 0);
  if (Result != CUDA_SUCCESS)
    Pinned = nullptr;
  if (Result != CUDA_ERROR_OUT_OF_MEMORY)
    Cu.check(Result, "cuMemHostAlloc");
  return static_cast<std::byte *>(Pinned);
}

CUevent CudaDevice::event(Event E) {
  if (size_t(E) >= Events.size())
    Events.resize(size_t(E) + 1);
  CUevent &Handle = Events[size_t(E)];
  if (!Handle)
    ACCEL_CU(cuEventCreate, &Handle, CU_EVENT_DISABLE_TIMING);
  return Handle;
}

bool CudaDevice::isDone(Event E) {
  CUresult Result = Cu.cuEventQuery(event(E));
  if (Result != CUDA_ERROR_NOT_READY)
    Cu.check(Result, "cuEventQuery");
  return Result == CUDA_SUCCESS;
}

std::unique_ptr<Device> cuda::open(const DeviceInfo &About) {
  return std::make_unique<CudaDevice>(About);
}
