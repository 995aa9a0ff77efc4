//===- Cublas.h - Finding and calling cuBLAS ------------------------------===//

#ifndef ACCEL_DEVICE_CUBLAS_H
#define ACCEL_DEVICE_CUBLAS_H

#include "Device/Library.h"

#include <cublas_v2.h>
#include <cuda.h>

namespace accel {

inline CUdeviceptr addressOf(Buffer In, CUdeviceptr Arena) {
  return In == Buffer::Arena ? Arena : CUdeviceptr(In);
}

class Cublas {
public:
  /// Loads the newest cuBLAS that suits the driver (13000 is CUDA 13.0) and the
  /// card (90 is compute capability 9.0). It makes a handle in the current
  /// context, which works in \p Stream.
  Cublas(int DriverVersion, int Capability, CUstream Stream);

  void run(const Kernel &K, CUdeviceptr Arena) const;

private:
  Library Lib;
  ACCEL_IMPORT(cublasCreate)
  ACCEL_IMPORT(cublasSetStream)
#define ACCEL_ROUTINE(Lower, Upper, Vendor, F, T) ACCEL_IMPORT(cublas##Vendor)
#include "Blas/Routines.def"
#define ACCEL_GEMM(Lower, Upper, Vendor, F, T)                                 \
  ACCEL_IMPORT(cublas##Vendor##StridedBatched)
#include "Blas/Routines.def"
  cublasHandle_t Handle = nullptr;
};

} // namespace accel

#endif // ACCEL_DEVICE_CUBLAS_H
