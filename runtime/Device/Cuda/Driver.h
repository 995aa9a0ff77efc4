//===- Driver.h - Loading and starting the CUDA driver --------------------===//

#ifndef ACCEL_DEVICE_CUDA_DRIVER_H
#define ACCEL_DEVICE_CUDA_DRIVER_H

#include "Device/Cuda/Backend.h"
#include "Device/Cuda/Toolkit.h"

#include <cuda.h>

namespace accel {

/// Every function here has had its present signature since CUDA 11.0.
struct CudaDriver {
  /// Loads the driver and calls cuInit.
  CudaDriver();

  /// Throws a DeviceError that explains \p Result, unless it is success.
  void check(CUresult Result, const char *What) const;

  /// The name and number of an error.
  std::string nameOf(CUresult Result) const;

  /// Makes \p Context current for the calling thread, until leave. The mode
  /// that this returns is to be given to that.
  CUstreamCaptureMode enter(CUcontext Context) const;
  void leave(CUstreamCaptureMode Callers) const noexcept;
  /// Adds a copy between the host and \p Device, the address of its buffer.
  void copy(const Copy &C, bool IsUp, CUdeviceptr Device,
            CUstream Stream) const;

  /// 13000 is CUDA 13.0.
  int version() const;
  int attribute(CUdevice Gpu, CUdevice_attribute Which) const;
  /// 90 is compute capability 9.0.
  int capability(CUdevice Gpu) const;
  /// The process's one cuBLAS, which the first device to ask has chosen. Throws
  /// a DeviceError if that does not suit this device.
  const CublasRelease &cublasFor(CUdevice Gpu) const;

  Library Lib;
  ACCEL_IMPORT(cuInit)
  ACCEL_IMPORT(cuDriverGetVersion)
  ACCEL_IMPORT(cuGetErrorName)
  ACCEL_IMPORT(cuDeviceGetCount)
  ACCEL_IMPORT(cuDeviceGet)
  ACCEL_IMPORT(cuDeviceGetName)
  ACCEL_IMPORT(cuDeviceGetPCIBusId)
  ACCEL_IMPORT(cuDeviceGetAttribute)
  ACCEL_IMPORT(cuDeviceTotalMem)
  ACCEL_IMPORT(cuDevicePrimaryCtxRetain)
  ACCEL_IMPORT(cuDevicePrimaryCtxRelease)
  ACCEL_IMPORT(cuDevicePrimaryCtxGetState)
  ACCEL_IMPORT(cuCtxGetCurrent)
  ACCEL_IMPORT(cuCtxPushCurrent)
  ACCEL_IMPORT(cuCtxPopCurrent)
  ACCEL_IMPORT(cuCtxSetCurrent)
  ACCEL_IMPORT(cuThreadExchangeStreamCaptureMode)
  ACCEL_IMPORT(cuMemGetInfo)
  ACCEL_IMPORT(cuMemAlloc)
  ACCEL_IMPORT(cuMemFree)
  ACCEL_IMPORT(cuMemHostAlloc)
  ACCEL_IMPORT(cuMemFreeHost)
  ACCEL_IMPORT(cuMemHostRegister)
  ACCEL_IMPORT(cuMemHostUnregister)
  ACCEL_IMPORT(cuPointerGetAttributes)
  ACCEL_IMPORT(cuMemcpyHtoDAsync)
  ACCEL_IMPORT(cuMemcpyDtoHAsync)
  ACCEL_IMPORT(cuMemcpy2DAsync)
  ACCEL_IMPORT(cuMemcpyDtoDAsync)
  ACCEL_IMPORT(cuMemsetD2D32Async)
  ACCEL_IMPORT(cuStreamCreate)
  ACCEL_IMPORT(cuStreamSynchronize)
  ACCEL_IMPORT(cuStreamWaitEvent)
  ACCEL_IMPORT(cuEventCreate)
  ACCEL_IMPORT(cuEventRecord)
  ACCEL_IMPORT(cuEventQuery)
  ACCEL_IMPORT(cuEventSynchronize)
  /// CUDA 13's header asks for a second version, which drivers have only since
  /// 12.8. The first has the same signature.
  decltype(&cuEventElapsedTime) ElapsedTime =
      Lib.get<decltype(ElapsedTime)>("cuEventElapsedTime");
};

/// What cuBLAS's emulation of double precision is taken to reach on a device
/// with these \p Rates, or zero if it has none there.
double emulatedFlops(int Capability, const Profile &Rates);

/// Device memory whose identity shows that a context is still the same. A reset
/// frees all of a context's memory and streams, whoever has retained it.
class Sentinel {
public:
  Sentinel(const CudaDriver &Cu, size_t Bytes);
  /// Throws a DeviceError if the program has reset the device.
  void check() const;
  CUdeviceptr address() const { return Address; }

private:
  unsigned long long identity() const;

  const CudaDriver &Cu;
  CUdeviceptr Address = 0;
  unsigned long long Identity;
};

/// Calls a function of the CudaDriver named Cu, and throws if it fails.
#define ACCEL_CU(Function, ...) Cu.check(Cu.Function(__VA_ARGS__), #Function)

} // namespace accel

#endif // ACCEL_DEVICE_CUDA_DRIVER_H
