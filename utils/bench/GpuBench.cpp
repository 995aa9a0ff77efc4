//===- GpuBench.cpp - One contender's time for one dgemm ------------------===//
//
// Usage: gpu-bench blas|pinned|xt|copy|resident M N K BETA [TIMES]
//
// "blas" calls whichever dgemm_ is preloaded. Operands are in pageable memory,
// as a program's are. "pinned" does the same once it has registered them. After
// a first call it prints the best seconds of three more, or of one that takes
// over a second, multiplied by TIMES, once a sample of the result has been
// checked. cublasXt gets the best of two tile sizes, with and without pinning.
//
//===----------------------------------------------------------------------===//

#include "Device/Cuda/Driver.h"

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cublasXt.h>
#include <cublas_v2.h>
#include <functional>
#include <vector>

using namespace accel;

namespace {

struct Product {
  int M, N, K;
  double Beta;
  double Alpha = 1;
  /// How often it has been computed.
  int Calls = 0;
  std::vector<double> A = std::vector<double>(size_t(M) * K);
  std::vector<double> B = std::vector<double>(size_t(K) * N);
  std::vector<double> C = std::vector<double>(size_t(M) * N);
};

struct Vendor {
  Library Lib = CudaDriver().cublasFor(0).Lib;
  ACCEL_IMPORT(cublasCreate)
  ACCEL_IMPORT(cublasDgemm)
  ACCEL_IMPORT(cublasXtCreate)
  ACCEL_IMPORT(cublasXtDeviceSelect)
  ACCEL_IMPORT(cublasXtSetBlockDim)
  ACCEL_IMPORT(cublasXtSetPinningMemMode)
  ACCEL_IMPORT(cublasXtDgemm)
};

struct PlainCopies {
  const Library &Lib;
  ACCEL_IMPORT(cuMemcpyHtoD)
  ACCEL_IMPORT(cuMemcpyDtoH)
  ACCEL_IMPORT(cuStreamSynchronize)
};

} // namespace

static void require(bool Condition, const char *What) {
  if (!Condition)
    throw DeviceError{Reason::Fault, What};
}

static double bestSeconds(Product &P, const std::function<void()> &Call) {
  using Clock = std::chrono::steady_clock;
  constexpr int MaxCalls = 3;
  constexpr double LongEnough = 1;
  if (P.Calls == 0) {
    ++P.Calls;
    Call();
  }
  double Best = INFINITY;
  for (int I = 0; I < MaxCalls && (I == 0 || Best < LongEnough); ++I) {
    ++P.Calls;
    Clock::time_point Start = Clock::now();
    Call();
    Best = std::min(
        Best, std::chrono::duration<double>(Clock::now() - Start).count());
  }
  return Best;
}

static double timeBlas(Product &P) {
  auto *Dgemm = reinterpret_cast<void (*)(...)>(dlsym(RTLD_DEFAULT, "dgemm_"));
  require(Dgemm, "no dgemm_ is preloaded");
  return bestSeconds(P, [&] {
    Dgemm("N", "N", &P.M, &P.N, &P.K, &P.Alpha, P.A.data(), &P.M, P.B.data(),
          &P.K, &P.Beta, P.C.data(), &P.M, size_t(1), size_t(1));
  });
}

static double timePinned(Product &P) {
  CudaDriver Cu;
  CUcontext Context = nullptr;
  ACCEL_CU(cuDevicePrimaryCtxRetain, &Context, 0);
  ACCEL_CU(cuCtxPushCurrent, Context);
  for (std::vector<double> *X : {&P.A, &P.B, &P.C}) {
    // Two registrations must not share a page.
    X->reserve(X->size() + 65536);
    ACCEL_CU(cuMemHostRegister, X->data(), X->size() * sizeof(double),
             CU_MEMHOSTREGISTER_PORTABLE);
  }
  const double Seconds = timeBlas(P);
  for (std::vector<double> *X : {&P.A, &P.B, &P.C})
    ACCEL_CU(cuMemHostUnregister, X->data());
  return Seconds;
}

static double timeXt(Product &P) {
  Vendor V;
  cublasXtHandle_t Handle = nullptr;
  int First = 0;
  require(!V.cublasXtCreate(&Handle) &&
              !V.cublasXtDeviceSelect(Handle, 1, &First),
          "cublasXt did not start");
  auto Multiply = [&] {
    require(!V.cublasXtDgemm(Handle, CUBLAS_OP_N, CUBLAS_OP_N, P.M, P.N, P.K,
                             &P.Alpha, P.A.data(), P.M, P.B.data(), P.K,
                             &P.Beta, P.C.data(), P.M),
            "cublasXtDgemm failed");
  };
  double Best = INFINITY;
  for (int Tile : {2048, 4096}) {
    for (auto Pinning : {CUBLASXT_PINNING_DISABLED, CUBLASXT_PINNING_ENABLED}) {
      require(!V.cublasXtSetBlockDim(Handle, Tile) &&
                  !V.cublasXtSetPinningMemMode(Handle, Pinning),
              "cublasXt refused a setting");
      Best = std::min(Best, bestSeconds(P, Multiply));
    }
  }
  return Best;
}

static double timeCublas(Product &P, bool Resident) {
  CudaDriver Cu;
  PlainCopies Plain{Cu.Lib};
  CUcontext Context = nullptr;
  ACCEL_CU(cuDevicePrimaryCtxRetain, &Context, 0);
  ACCEL_CU(cuCtxPushCurrent, Context);
  Vendor V;
  cublasHandle_t Handle = nullptr;
  require(!V.cublasCreate(&Handle), "cublasCreate failed");

  std::array<std::vector<double> *, 3> Host{&P.A, &P.B, &P.C};
  std::array<CUdeviceptr, 3> Device{};
  auto Bytes = [&](Operand Op) { return Host[Op]->size() * sizeof(double); };
  auto At = [&](Operand Op) { return std::bit_cast<double *>(Device[Op]); };
  for (Operand Op : {OpA, OpB, OpC})
    ACCEL_CU(cuMemAlloc, &Device[Op], Bytes(Op));
  auto Upload = [&] {
    for (Operand Op : {OpA, OpB, OpC})
      if (Op != OpC || P.Beta != 0)
        Cu.check(Plain.cuMemcpyHtoD(Device[Op], Host[Op]->data(), Bytes(Op)),
                 "an upload");
  };
  auto Compute = [&] {
    require(!V.cublasDgemm(Handle, CUBLAS_OP_N, CUBLAS_OP_N, P.M, P.N, P.K,
                           &P.Alpha, At(OpA), P.M, At(OpB), P.K, &P.Beta,
                           At(OpC), P.M),
            "cublasDgemm failed");
    Cu.check(Plain.cuStreamSynchronize(nullptr), "cublasDgemm");
  };
  auto Download = [&] {
    Cu.check(Plain.cuMemcpyDtoH(P.C.data(), Device[OpC], Bytes(OpC)),
             "a download");
  };
  if (!Resident)
    return bestSeconds(P, [&] { Upload(), Compute(), Download(); });
  Upload();
  double Seconds = bestSeconds(P, Compute);
  Download();
  return Seconds;
}

static void measure(std::string_view Contender, Product P, int Times) {
  // Small integers, so that every order of summation gives the same bits.
  uint64_t State = 1;
  for (std::vector<double> *X : {&P.A, &P.B})
    for (double &Value : *X)
      Value = double((State = State * 6364136223846793005 + 1) >> 60) - 8;
  double Seconds = Contender == "blas"     ? timeBlas(P)
                   : Contender == "pinned" ? timePinned(P)
                   : Contender == "xt"     ? timeXt(P)
                                       : timeCublas(P, Contender == "resident");
  for (size_t Sample = 0; Sample < 500; ++Sample) {
    size_t I = Sample * 7919 % P.M, J = Sample * 104729 % P.N;
    double Sum = 0;
    for (size_t L = 0; L < size_t(P.K); ++L)
      Sum += P.A[L * P.M + I] * P.B[J * P.K + L];
    require(P.C[J * P.M + I] == Sum * (P.Beta == 0 ? 1 : P.Calls),
            "the result is wrong");
  }
  std::printf("%.6f\n", Seconds * Times);
}

int main(int Argc, char **Argv) try {
  require(Argc == 6 || Argc == 7,
          "usage: gpu-bench blas|pinned|xt|copy|resident M N K 0|1");
  measure(Argv[1],
          {std::stoi(Argv[2]), std::stoi(Argv[3]), std::stoi(Argv[4]),
           std::stod(Argv[5])},
          Argc == 7 ? std::stoi(Argv[6]) : 1);
} catch (const DeviceError &Error) {
  std::fprintf(stderr, "gpu-bench: %s\n", Error.text().c_str());
  return 1;
}
