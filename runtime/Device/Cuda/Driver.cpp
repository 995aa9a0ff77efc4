//===- Driver.cpp - Loading and starting the CUDA driver ------------------===//

#include "Device/Cuda/Driver.h"

#include "Support/KernelFiles.h"
#include "Support/Message.h"

#include <cstdlib>
#include <unistd.h>

using namespace accel;

/// Then the lack of one is worth a warning.
static bool wasGivenGpu() {
  const char *Count = getenv("SLURM_GPUS_ON_NODE");
  return Count && *Count >= '1' && *Count <= '9';
}

static bool shouldHaveGpu() {
  return wasGivenGpu() || access("/dev/nvidiactl", F_OK) == 0;
}

static Library openDriver() {
  Library Lib("libcuda.so.1");
  if (Lib)
    return Lib;
  if (!shouldHaveGpu())
    throw DeviceError{Reason::NoDriver, "", "", false};
  throw DeviceError{Reason::NoDriver, Lib.error(),
                    "add the driver's directory to LD_LIBRARY_PATH, or start "
                    "the container with GPU support"};
}

static bool isForkedChild() {
  constexpr int Flags = 9, ForkedWithoutExec = 0x40;
  return processStatus(Flags).value_or(ForkedWithoutExec) & ForkedWithoutExec;
}

CudaDriver::CudaDriver() : Lib(openDriver()) {
  CUresult Result = cuInit(0);
  if (Result == CUDA_ERROR_NOT_INITIALIZED && isForkedChild())
    throw DeviceError{Reason::Forked,
                      "CUDA was started before this process was forked",
                      "start workers with exec or spawn"};
  if (Result == CUDA_ERROR_NOT_INITIALIZED)
    throw DeviceError{Reason::Fault, "the CUDA driver failed to start",
                      "ask an administrator to check the nvidia_uvm module"};
  if (Result == CUDA_ERROR_OUT_OF_MEMORY)
    throw DeviceError{Reason::NoMemory,
                      "the CUDA driver cannot reserve its address space",
                      "lift the job's limit on virtual memory (ulimit -v)"};
  if (Result == CUDA_ERROR_UNKNOWN && !shouldHaveGpu())
    Result = CUDA_ERROR_NO_DEVICE;
  check(Result, "cuInit");
}

void CudaDriver::check(CUresult Result, const char *What) const {
  switch (Result) {
  case CUDA_SUCCESS:
    return;
  case CUDA_ERROR_STUB_LIBRARY:
    throw DeviceError{
        Reason::StubDriver,
        "libcuda.so.1 is the CUDA toolkit's stub (" + Lib.path() + ")",
        "take its stubs directory off LD_LIBRARY_PATH", shouldHaveGpu()};
  case CUDA_ERROR_NO_DEVICE:
    throw DeviceError{Reason::NoDevice, "the CUDA driver sees no device",
                      "check CUDA_VISIBLE_DEVICES and the job's GPU request",
                      wasGivenGpu()};
  case CUDA_ERROR_DEINITIALIZED:
    throw DeviceError{Reason::Exiting, "CUDA is shutting down", "", false};
  case CUDA_ERROR_DEVICE_UNAVAILABLE:
    throw DeviceError{Reason::DeviceInUse,
                      "the GPU's compute mode admits no further process",
                      "run one process per GPU, or start MPS"};
  case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
  case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
    throw DeviceError{Reason::DriverMismatch,
                      Lib.path() + " does not match the kernel's driver",
                      "take any compat directory off LD_LIBRARY_PATH, or have "
                      "the node restarted if its driver was updated"};
  case CUDA_ERROR_SYSTEM_NOT_READY:
    throw DeviceError{Reason::Fault, "the node's GPUs are not ready",
                      "ask an administrator to start nvidia-fabricmanager"};
  case CUDA_ERROR_MPS_CONNECTION_FAILED:
  case CUDA_ERROR_MPS_RPC_FAILURE:
  case CUDA_ERROR_MPS_SERVER_NOT_READY:
  case CUDA_ERROR_MPS_MAX_CLIENTS_REACHED:
  case CUDA_ERROR_MPS_MAX_CONNECTIONS_REACHED:
    throw DeviceError{
        Reason::DeviceInUse,
        format("the MPS server does not take this process (error %d)",
               int(Result)),
        "check CUDA_MPS_PIPE_DIRECTORY, or run fewer ranks on the GPU"};
  case CUDA_ERROR_OUT_OF_MEMORY:
    throw DeviceError{Reason::NoMemory, format("%s ran out of memory", What),
                      "run fewer processes on the GPU"};
  default:
    throw DeviceError{Reason::Fault,
                      format("%s failed with %s", What, nameOf(Result).c_str()),
                      "check the card and its driver with nvidia-smi"};
  }
}

std::string CudaDriver::nameOf(CUresult Result) const {
  const char *Name = nullptr;
  cuGetErrorName(Result, &Name);
  return format("%s (%d)", Name ? Name : "an error", int(Result));
}

CUstreamCaptureMode CudaDriver::enter(CUcontext Context) const {
  check(cuCtxPushCurrent(Context), "cuCtxPushCurrent");
  // If the program is capturing a graph, on any thread, an allocation or a
  // query in the default mode would fail and spoil the capture.
  CUstreamCaptureMode Mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  cuThreadExchangeStreamCaptureMode(&Mode);
  return Mode;
}

void CudaDriver::leave(CUstreamCaptureMode Callers) const noexcept {
  cuThreadExchangeStreamCaptureMode(&Callers);
  CUcontext Popped = nullptr;
  cuCtxPopCurrent(&Popped);
}

void CudaDriver::copy(const Copy &C, bool IsUp, CUdeviceptr Device,
                      CUstream Stream) const {
  const CudaDriver &Cu = *this;
  const CUdeviceptr Address = Device + C.Offset;
  if (C.Count == 1) {
    if (IsUp)
      ACCEL_CU(cuMemcpyHtoDAsync, Address, C.Host, C.Width, Stream);
    else
      ACCEL_CU(cuMemcpyDtoHAsync, C.Host, Address, C.Width, Stream);
    return;
  }

  CUDA_MEMCPY2D Request{};
  Request.srcMemoryType = IsUp ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  Request.dstMemoryType = IsUp ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
  if (IsUp)
    Request.srcHost = C.Host;
  else
    Request.dstHost = C.Host;
  (IsUp ? Request.dstDevice : Request.srcDevice) = Address;
  Request.srcPitch = IsUp ? C.HostPitch : C.DevicePitch;
  Request.dstPitch = IsUp ? C.DevicePitch : C.HostPitch;
  Request.WidthInBytes = C.Width;
  Request.Height = C.Count;
  ACCEL_CU(cuMemcpy2DAsync, &Request, Stream);
}

Sentinel::Sentinel(const CudaDriver &Cu, size_t Bytes) : Cu(Cu) {
  ACCEL_CU(cuMemAlloc, &Address, Bytes);
  Identity = identity();
}

/// Identities are never reused within a process.
unsigned long long Sentinel::identity() const {
  CUpointer_attribute Which = CU_POINTER_ATTRIBUTE_BUFFER_ID;
  unsigned long long Id = 0;
  void *Result = &Id;
  ACCEL_CU(cuPointerGetAttributes, 1, &Which, &Result, Address);
  return Id;
}

void Sentinel::check() const {
  if (identity() != Identity)
    throw DeviceError{Reason::Fault, "the program reset the device",
                      "call cudaDeviceReset only after the last BLAS call"};
}
