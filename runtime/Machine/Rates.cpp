//===- Rates.cpp - Measuring a device and the host's copies ---------------===//

#include "Machine/Rates.h"

#include "Residency/Fingerprint.h"
#include "Routines/Families.h"
#include "Support/Clock.h"
#include "Transfer/CopyRates.h"
#include "Transfer/Packer.h"
#include "Transfer/Pipeline.h"

#include <cmath>

using namespace accel;

double accel::bestSeconds(const std::function<void()> &Run) {
  double Best = INFINITY, Spent = 0;
  for (int Call = 0; Call < 2 || (Call < 50 && Spent < 0.2); ++Call) {
    double Start = now();
    Run();
    double Took = now() - Start;
    Best = std::min(Best, Took);
    Spent += Call ? Took : 0;
  }
  return Best;
}

/// The seconds of one piece of work, when \p Count are queued at once.
static double onDevice(Device &Dev, Queue Q, int Count,
                       const std::function<void()> &Start) {
  double Best = INFINITY;
  bestSeconds([&] {
    Dev.stamp(Q);
    for (int I = 0; I < Count; ++I)
      Start();
    Dev.stamp(Q);
    Best = std::min(Best, Dev.takeStamps().back() / Count);
  });
  return std::max(Best, 1e-8);
}

static Kernel product(Type Element, int64_t M, int64_t N, int64_t K) {
  return {{.Element = Element, .M = M, .N = N, .K = K},
          {View{0, M}, View{M * K, K}, View{M * K + K * N, M}}};
}

/// Copies \p Bytes each way at once, in the two halves of \p Pinned.
static double measureDuplex(Device &Dev, std::byte *Pinned, size_t Bytes,
                            const Profile &Rates) {
  constexpr int Count = 16;
  double Best = INFINITY;
  bestSeconds([&] {
    Dev.stamp(Queue::Upload);
    for (int I = 0; I < Count; ++I) {
      Dev.upload({Pinned, Bytes, 0, Bytes, Bytes, 1});
      Dev.download({Pinned + Bytes, Bytes, Bytes, Bytes, Bytes, 1});
    }
    Dev.stamp(Queue::Upload);
    Dev.stamp(Queue::Download);
    Best = std::min(Best, std::ranges::max(Dev.takeStamps()));
  });
  const double Alone = Count * (double(Bytes) / Rates.LinkRate);
  return std::clamp(2 * Alone / std::max(Best, 1e-8), 1.0, 2.0);
}

static Profile measure(Device &Dev, const DeviceInfo &About, int64_t Largest) {
  constexpr size_t Bytes = MaxTransferBytes;
  auto ArenaFor = [&](int64_t N) {
    return std::max<size_t>(24 * N * N, Bytes);
  };
  while (Largest > 64 && ArenaFor(Largest) > Dev.availableMemory() / 2)
    Largest /= 2;
  std::byte *Pinned = Dev.resizePinned(Bytes);
  if (!Pinned || !Dev.resizeArena(ArenaFor(Largest)))
    throw DeviceError{Reason::NoMemory,
                      "the device has too little free memory"};

  // A device draws less power on zeros, and so runs faster. These bits are
  // numbers near one in either precision.
  uint64_t State = 1;
  for (uint32_t &Word :
       std::span(reinterpret_cast<uint32_t *>(Pinned), Bytes / 4))
    Word =
        0x3f800000 | uint32_t((State = State * 6364136223846793005 + 1) >> 41);
  auto Upload = [&](size_t Offset, size_t Size) {
    Dev.upload({Pinned, Size, Offset, Size, Size, 1});
  };
  for (size_t Done = 0; Done < ArenaFor(Largest); Done += Bytes)
    Upload(Done, std::min(Bytes, ArenaFor(Largest) - Done));

  Profile Rates = About.Rates;
  Rates.CopyLatency = onDevice(Dev, Queue::Upload, 32, [&] { Upload(0, 8); });
  Rates.LinkRate =
      Bytes / onDevice(Dev, Queue::Upload, 4, [&] { Upload(0, Bytes); });
  Rates.Duplex = measureDuplex(Dev, Pinned, Bytes / 2, Rates);
  auto Time = [&](const Kernel &K, int Count = 1) {
    return onDevice(Dev, Queue::Compute, Count, [&] { Dev.run(K); });
  };
  Rates.LaunchLatency = Time(product(Type::S, 8, 8, 8), 32);
  auto Net = [&](double Seconds) {
    return std::max(Seconds - Rates.LaunchLatency, Seconds / 100);
  };
  for (Type Element : {Type::S, Type::D}) {
    double &Flops = Element == Type::S ? Rates.SingleFlops : Rates.DoubleFlops;
    // The first kernel of a type is loaded, perhaps from a slow file system.
    if (About.HasDouble || !isDouble(Element))
      Time(product(Element, 64, 64, 64));
    double Start = now();
    Flops = 1;
    for (int64_t N = std::min<int64_t>(256, Largest);
         N <= Largest && now() - Start < 1 &&
         (About.HasDouble || !isDouble(Element));
         N *= 2) {
      Kernel K = product(Element, N, N, N);
      Flops = callOf(K).flops() / Net(Time(K));
    }
  }
  Kernel Thin = product(Type::S, Largest, 1, Largest);
  Rates.MemoryRate = callOf(Thin).bytesRead() / Net(Time(Thin));
  return Rates;
}

Profile accel::measureDevice(const DeviceInfo &About, int64_t Largest) {
  // Like the runtime's own, it is never destroyed.
  Device &Dev = *About.Api->Open(About).release();
  Dev.enter();
  Profile Rates = measure(Dev, About, Largest);
  Dev.resizeArena(0);
  Dev.leave();
  if (About.Api->OpenRegistrar) {
    constexpr int64_t SampleBytes = 64 << 20;
    // A driver that refuses gets a rate that never pays.
    std::string Refusal;
    Rates.RegisterRate =
        std::max(sampleRegisterRate(*About.Api->OpenRegistrar(About).release(),
                                    SampleBytes, Refusal),
                 1.0);
  }
  return Rates;
}

/// Far larger than a cache.
constexpr int64_t Transfers = 24, CopiedBytes = Transfers * MaxTransferBytes;

/// \p Move is given a matrix, one of its transfers, and a slot.
template <class Function>
static double measurePass(const std::function<void(bool)> &Watch,
                          Function Move) {
  constexpr int64_t Rows = 4096, Width = MaxTransferBytes / Rows / 8;
  std::vector<std::byte> Data(CopiedBytes, std::byte(0x3f));
  std::vector<std::byte> Ring(Pipeline::SlotsPerRing * MaxTransferBytes);
  const MatrixRef Whole{Data.data(), Rows, {Rows, Width * Transfers}};
  Watch(true);
  double Seconds = bestSeconds([&] {
    for (int64_t I = 0; I < Transfers; ++I)
      Move(Whole,
           Transfer{OpA,
                    Type::D,
                    {{0, Rows}, {I * Width, (I + 1) * Width}},
                    {},
                    Rows},
           &Ring[I % Pipeline::SlotsPerRing * MaxTransferBytes]);
  });
  Watch(false);
  return CopiedBytes / Seconds;
}

double accel::measurePackRate(Workers &Threads,
                              const std::function<void(bool)> &Watch) {
  return measurePass(Watch, [&](auto &X, const Transfer &T, std::byte *Slot) {
    packBlock(X, T, Slot, Threads);
  });
}

void accel::measureCopies(Workers &Threads, Profile &Rates) {
  Rates.PackRate = measurePackRate(Threads);
  Rates.AddRate =
      measurePass([](bool) {},
                  [&](auto &X, const Transfer &T, const std::byte *Slot) {
                    addBlock(X, 1, T, Slot, Threads);
                  });
  if (!CanFingerprint)
    return;
  std::vector<std::byte> Data(CopiedBytes, std::byte(1));
  Rates.HashRate =
      CopiedBytes / bestSeconds([&] {
        Threads.forEachPiece({0, CopiedBytes}, TaskBytes, [&](Range Piece) {
          for (int64_t At = Piece.Begin; At < Piece.End; At += CacheBlockBytes)
            fingerprint(&Data[At]);
        });
      });
}
