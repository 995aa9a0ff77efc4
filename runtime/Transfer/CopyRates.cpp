//===- CopyRates.cpp - A quick measurement of packing and pinning ---------===//
//
// The memory comes from malloc, as the program's arrays do, so that it has the
// same kind of pages.
//
//===----------------------------------------------------------------------===//

#include "Transfer/CopyRates.h"

#include "Support/Clock.h"
#include "Support/HostMemory.h"
#include "Transfer/Packer.h"

#include <bit>

using namespace accel;

double accel::samplePackRate(Workers &Threads) {
  constexpr int64_t Rows = 4096, Tries = 3;
  const int64_t Bytes = std::min(Threads.count() * (4 << 20), MaxTransferBytes);
  const int64_t Columns = Bytes / Rows / int64_t(sizeof(double));
  std::vector<std::byte> Memory((Tries + 1) * Bytes);
  auto Pack = [&](int64_t From, int64_t To) {
    const double Start = now();
    const MatrixRef Source{&Memory[From * Bytes], Rows, {Rows, Columns}};
    packBlock(Source, {OpA, Type::D, Source.Form.bounds(), {}, Rows},
              &Memory[To * Bytes], Threads);
    return now() - Start;
  };
  // Packing stores around the cache, so this leaves the sources in memory.
  for (int64_t I = 1; I <= Tries; ++I)
    Pack(0, I);
  double Best = INFINITY;
  for (int64_t I = 1; I <= Tries; ++I)
    Best = std::min(Best, Pack(I, 0));
  return double(Bytes) / Best;
}

double accel::sampleRegisterRate(Registrar &Driver, int64_t Bytes,
                                 std::string &Refusal) {
  const std::vector<std::byte> Memory(Bytes + 2 * pageBytes());
  const int64_t Begin =
      alignTo(std::bit_cast<int64_t>(Memory.data()), pageBytes());
  const Range Pages{Begin, Begin + Bytes};
  // The driver may have work of its own to do the first time.
  double Best = INFINITY;
  for (int Try = 0; Try < 2 && Refusal.empty(); ++Try)
    Best = std::min(Best, Driver.time([&] {
      Refusal = Driver.pin(Pages).value_or("");
      if (Refusal.empty())
        Driver.unpin(Pages);
    }));
  return Refusal.empty() ? double(Bytes) / std::max(Best, 1e-6) : 0;
}
