//===- GpuRates.cpp - Measuring what the cost model assumes ---------------===//
//
// Usage: gpu-rates libraries|link|rows|packing|kernels|start-up|registration
// ORDER
//
// Each subject prints a table for the first card, through the runtime's own
// backend. ORDER is that of the largest matrix.
//
//===----------------------------------------------------------------------===//

#include "Device/Cuda/Driver.h"
#include "Machine/Rates.h"
#include "Plan/Timing.h"
#include "Policy/CostModel.h"
#include "Support/Clock.h"
#include "Support/KernelFiles.h"
#include "Support/Launcher.h"
#include "Transfer/Pipeline.h"

#include <cmath>
#include <cstdio>
#include <cstring>
#include <map>
#include <sys/mman.h>
#include <thread>

using namespace accel;

namespace {

/// The first card, entered, with operands that are not zero.
struct Bench {
  explicit Bench(int64_t Order);

  /// The least seconds, by the card's clock, that \p Start's work takes in the
  /// slower of \p Queues.
  double time(std::initializer_list<Queue> Queues,
              const std::function<void()> &Start);
  Copy linear(size_t Slot, size_t Bytes) const {
    return {
        Pinned + Slot * SlotBytes, Bytes, Slot * SlotBytes, Bytes, Bytes, 1};
  }

  static constexpr size_t SlotBytes = MaxTransferBytes;
  const int64_t Order;
  const DeviceInfo Card = listDevices(&cuda::Row).front();
  Device &Dev = *cuda::open(Card).release();
  std::byte *Pinned = nullptr;
};

} // namespace

static void require(bool Condition, const char *What) {
  if (!Condition)
    throw DeviceError{Reason::Fault, What};
}

Bench::Bench(int64_t Order) : Order(Order) {
  Dev.enter();
  const size_t Bytes =
      alignTo(std::max<int64_t>(24 * Order * Order, 2 * SlotBytes), SlotBytes);
  Pinned = Dev.resizePinned(2 * SlotBytes);
  require(Pinned && Dev.resizeArena(Bytes), "there is too little memory");
  for (size_t I = 0; I < SlotBytes / 4; ++I)
    reinterpret_cast<double *>(Pinned)[I] =
        double(I * 2654435761 % 1000003) / 1000003 - 0.5;
  for (size_t Done = 0; Done < Bytes; Done += SlotBytes)
    Dev.upload({Pinned, SlotBytes, Done, SlotBytes, SlotBytes, 1});
  Dev.drain();
}

double Bench::time(std::initializer_list<Queue> Queues,
                   const std::function<void()> &Start) {
  constexpr int Rounds = 3, Repeats = 4;
  constexpr double LongEnough = 0.3;
  double Best = INFINITY;
  for (int Round = 0; Round < Rounds; ++Round) {
    if (Round > 0 && Best * Repeats > LongEnough)
      break;
    for (Queue Q : Queues)
      Dev.stamp(Q);
    for (int I = 0; I < Repeats; ++I)
      Start();
    for (Queue Q : Queues)
      Dev.stamp(Q);
    Best = std::min(Best, std::ranges::max(Dev.takeStamps()) / Repeats);
  }
  return Best;
}

static void printLibraries(int64_t) {
  std::vector<DeviceInfo> Cards = listDevices(&cuda::Row);
  std::printf("card %s\ncards %zu\n", Cards.front().Name.c_str(), Cards.size());
  std::printf("gflops %.0f\n", Cards.front().Rates.DoubleFlops / 1e9);
  std::printf("cublas %s\n", CudaDriver().cublasFor(0).Lib.path().c_str());
  try {
    std::printf("cusolver %s\n", loadSolver(Cards.front()).c_str());
  } catch (const DeviceError &Error) {
    std::printf("no-cusolver %s\n", Error.text().c_str());
  }
}

static void measureLink(int64_t Order) {
  Bench B(Order);
  std::printf(
      "GB/s between pinned memory and the card. The model has %.1f each way "
      "at once, and %.0f us a copy.\n%12s %9s %9s %15s\n",
      B.Card.Rates.LinkRate / 1e9, B.Card.Rates.CopyLatency * 1e6, "bytes",
      "up", "down", "each, at once");
  for (size_t Bytes = 4 << 10; Bytes <= Bench::SlotBytes; Bytes *= 16) {
    auto Up = [&] { B.Dev.upload(B.linear(0, Bytes)); };
    auto Down = [&] { B.Dev.download(B.linear(1, Bytes)); };
    const double Giga = double(Bytes) / 1e9;
    std::printf("%12zu %9.2f %9.2f %15.2f\n", Bytes,
                Giga / B.time({Queue::Upload}, Up),
                Giga / B.time({Queue::Download}, Down),
                Giga / B.time({Queue::Upload, Queue::Download}, [&] {
                  Up();
                  Down();
                }));
  }
}

static void measureRows(int64_t Order) {
  Bench B(Order);
  std::printf(
      "GB/s of 2D copies, with gaps on the card. The model takes no account of "
      "the width.\n%12s %9s %9s\n",
      "row bytes", "up", "down");
  for (size_t Width = 64; Width <= 64 << 10; Width *= 4) {
    const Copy C{B.Pinned,  Width, 0,
                 2 * Width, Width, Bench::SlotBytes / Width};
    const double Giga = double(Bench::SlotBytes) / 1e9;
    std::printf("%12zu %9.2f %9.2f\n", Width,
                Giga / B.time({Queue::Upload}, [&] { B.Dev.upload(C); }),
                Giga / B.time({Queue::Download}, [&] { B.Dev.download(C); }));
  }
}

static void measurePacking(int64_t Order) {
  Bench B(Order);
  B.Dev.leave();
  std::printf("GB/s of packing, alone and beside uploads, and of those "
              "uploads. The model "
              "has %.1f a thread.\n%12s %9s %11s %9s %9s\n",
              Profile().PackRate / 1e9, "threads", "alone", "beside DMA", "DMA",
              "hashing");
  const int Most = Workers::countFor(usableCores({}));
  for (int Count = 1; Count < 2 * Most; Count *= 2) {
    Workers Threads(processAffinity(), std::min(Count, Most));
    Profile Alone, Beside;
    measureCopies(Threads, Alone);
    std::atomic<bool> HasBegun = false, IsPacking = false;
    std::thread Packing([&] {
      Beside.PackRate = measurePackRate(Threads, [&](bool Begins) {
        IsPacking = Begins;
        HasBegun = true;
        HasBegun.notify_one();
      });
    });
    ContextGuard Entered(B.Dev);
    HasBegun.wait(false);
    double Start = now(), Bytes = 0;
    for (; IsPacking; Bytes += 2 * Bench::SlotBytes) {
      B.Dev.upload(B.linear(0, Bench::SlotBytes));
      B.Dev.upload(B.linear(1, Bench::SlotBytes));
      B.Dev.drain();
    }
    double Dma = Bytes / (now() - Start);
    Packing.join();
    std::printf("%12d %9.2f %11.2f %9.2f %9.2f\n", std::min(Count, Most),
                Alone.PackRate / 1e9, Beside.PackRate / 1e9, Dma / 1e9,
                Alone.HashRate / 1e9);
  }
}

static void measureKernels(int64_t Order) {
  Bench B(Order);
  std::printf("TFLOP/s of thin double-precision kernels.\n%-28s %9s %9s\n", "",
              "measured", "model");
  auto Row = [&](Family Kind, int64_t M, int64_t N, int64_t K) {
    const int64_t Square = Order * Order;
    const Kernel Thin{
        {.Kind = Kind, .M = M, .N = N, .K = K},
        {View{0, Order}, View{Square, Order}, View{2 * Square, Order}}};
    double Model =
        kernelSeconds(callOf(Thin), B.Card.Rates) + B.Card.Rates.LaunchLatency;
    std::printf("%-7s %6ld %6ld %6ld %9.2f %9.2f\n",
                Routines[Thin.routine()].Name.data(), M, N, K,
                callOf(Thin).flops() /
                    B.time({Queue::Compute}, [&] { B.Dev.run(Thin); }) / 1e12,
                callOf(Thin).flops() / Model / 1e12);
  };
  Row(Family::Gemm, Order, Order, Order);
  for (int64_t Side = 16; Side < Order; Side *= 4) {
    Row(Family::Gemm, Order, Order, Side);
    Row(Family::Gemm, Order, Side, Order);
    Row(Family::Gemm, Side, Side, Order);
    Row(Family::Syrk, Order, Order, Side);
    Row(Family::Trmm, Side, Order, Side);
  }
}

static void measureStartUp(int64_t) {
  std::printf(
      "Seconds of start-up. The model has %.1f, and %.1f more for cuSOLVER.\n",
      StartUpSeconds, SolverStartUpSeconds);
  double Last = now();
  auto Lap = [&](const char *What) {
    double Before = std::exchange(Last, now());
    std::printf("  %-34s %7.3f\n", What, Last - Before);
  };
  const DeviceInfo Card = listDevices(&cuda::Row).front();
  Lap("the driver, and its list of cards");
  CudaDriver().cublasFor(0);
  Lap("loading cuBLAS");
  Device &Dev = *cuda::open(Card).release();
  ContextGuard Entered(Dev);
  Lap("context, streams and handle");
  require(Dev.resizePinned(Pipeline::Slots * Bench::SlotBytes),
          "there is too little pinned memory");
  Lap("pinning the staging ring");
  constexpr int64_t N = 256;
  require(Dev.resizeArena(24 * N * N), "there is too little device memory");
  Dev.run({{.M = N, .N = N, .K = N},
           {View{0, N}, View{N * N, N}, View{2 * N * N, N}}});
  Dev.drain();
  Lap("the first kernel");
  try {
    loadSolver(Card);
  } catch (const DeviceError &Error) {
    std::printf("  %s\n", Error.text().c_str());
    return;
  }
  Lap("loading cuSOLVER");
  Dev.startSolver();
  Lap("its handle");
}

static void measureRegistration(int64_t Order) {
  Bench B(Order);
  const CudaDriver Cu;
  constexpr int64_t HugePage = 2 << 20;
  const size_t Bytes =
      alignTo(std::max<int64_t>(8 * Order * Order, Bench::SlotBytes), HugePage);
  std::printf("Milliseconds a GB to register and unregister %zu MiB of host "
              "memory, and GB/s "
              "up from it.\n%12s %9s %9s %11s %9s\n",
              Bytes >> 20, "pages", "huge", "register", "unregister", "up");
  auto HugeBytes = [] {
    return double(numberAfter(readKernelFile("/proc/self/smaps_rollup"),
                              "AnonHugePages:")
                      .value_or(0)) *
           1024;
  };
  for (int Advice : {MADV_NOHUGEPAGE, MADV_HUGEPAGE}) {
    double Register = INFINITY, Unregister = INFINITY, Up = INFINITY, Huge = 0;
    for (int Round = 0; Round < 3; ++Round) {
      void *Mapped = mmap(nullptr, Bytes + HugePage, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      require(Mapped != MAP_FAILED, "there is too little host memory");
      auto *Memory = std::bit_cast<std::byte *>(
          alignTo(std::bit_cast<int64_t>(Mapped), HugePage));
      madvise(Memory, Bytes, Advice);
      double Before = HugeBytes();
      std::memset(Memory, 1, Bytes);
      Huge = (HugeBytes() - Before) / double(Bytes);

      double Start = now();
      ACCEL_CU(cuMemHostRegister, Memory, Bytes, 0);
      Register = std::min(Register, now() - Start);
      Copy C = B.linear(0, Bench::SlotBytes);
      C.Host = Memory;
      Up = std::min(Up, B.time({Queue::Upload}, [&] { B.Dev.upload(C); }));
      Start = now();
      ACCEL_CU(cuMemHostUnregister, Memory);
      Unregister = std::min(Unregister, now() - Start);
      munmap(Mapped, Bytes + HugePage);
    }
    std::printf("%12s %8.0f%% %9.2f %11.2f %9.2f\n",
                Advice == MADV_HUGEPAGE ? "huge" : "4 KiB", 100 * Huge,
                Register * 1e12 / double(Bytes),
                Unregister * 1e12 / double(Bytes), Bench::SlotBytes / Up / 1e9);
  }
}

int main(int Argc, char **Argv) try {
  const std::map<std::string_view, void (*)(int64_t)> Subjects{
      {"libraries", printLibraries},
      {"link", measureLink},
      {"rows", measureRows},
      {"packing", measurePacking},
      {"kernels", measureKernels},
      {"start-up", measureStartUp},
      {"registration", measureRegistration}};
  require(Argc == 3 && Subjects.contains(Argv[1]) && std::atol(Argv[2]) >= 16,
          "usage: gpu-rates SUBJECT ORDER");
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  Subjects.at(Argv[1])(std::atol(Argv[2]));
} catch (const DeviceError &Error) {
  std::fprintf(stderr, "gpu-rates: %s\n", Error.text().c_str());
  return 1;
}
