//===- TimedCard.h - A simulated H100 that keeps real time ----------------===//
//
// It moves and computes nothing. Its work ends when the wall clock says that an
// H100's would, and registering spins for as long as it would take. So the time
// of a call is the host's real work, overlapped as the runtime overlaps it.
// What DMA would take of the host's memory bandwidth is left out.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_BENCH_TIMEDCARD_H
#define ACCEL_BENCH_TIMEDCARD_H

#include "Simulator/Scenario.h"

#include <cstring>

namespace accel::bench {

/// A factorisation reaches 70% of GEMM's rate.
inline double cardSeconds(Call C) {
  if (const SolverFamily *Solver = familyOf(C.Kind).solver())
    return Solver->cost(C).Flops / (0.7 * sim::H100.DoubleFlops);
  for (Operand Op : AllMatrices)
    C[Op].Stride = 1;
  return sim::H100.kernelSeconds(C.flops(), /*IsDouble=*/true,
                                 C.bytesRead() + C.bytesWritten());
}

inline void spinUntil(double Time) {
  while (now() < Time) {
  }
}

/// Every element that it downloads to a slot is 1, and so is every pivot. The
/// first half of that number is an info of zero.
class TimedCard final : public sim::IdleDevice {
  void book(Queue Q, double Seconds) {
    ReadyAt[Q] =
        Card.book(sim::Engine(Q), Seconds, std::max(ReadyAt[Q], now()));
  }
  void upload(const Copy &C) override {
    book(Queue::Upload, Card.Rates.copySeconds(C.Width, C.Count));
  }
  void run(const Kernel &K) override {
    book(Queue::Compute, cardSeconds(callOf(K)));
    if (K.Kind == Family::Getrf)
      PivotsAt = K.Views[OpPivots].Offset * sizeof(int64_t);
  }
  void download(const Copy &C) override {
    book(Queue::Download, Card.Rates.copySeconds(C.Width, C.Count));
    if (C.Host == Pivots.data())
      std::fill_n(reinterpret_cast<double *>(C.Host),
                  std::exchange(Pivots, {}).size() / sizeof(double), 1);
    // A slot may have held other values before it gets a digest.
    constexpr size_t MaxDigestBytes = 1 << 19;
    if (C.Count == 1 && C.Width <= MaxDigestBytes)
      std::fill_n(reinterpret_cast<double *>(C.Host),
                  divideCeil(int64_t(C.Width), 8), 1);
    if (C.Offset != PivotsAt)
      return;
    Pivots = {C.Host, C.Width};
    std::fill_n(reinterpret_cast<int64_t *>(C.Host), C.Width / 8, 1);
  }
  void record(Queue Q, Event E) override { Events[E] = ReadyAt[Q]; }
  void waitFor(Queue Q, Event E) override {
    ReadyAt[Q] = std::max(ReadyAt[Q], Events[E]);
  }
  bool isDone(Event E) override { return Events[E] <= now(); }
  void finish(Event E) override { spinUntil(Events[E]); }
  std::byte *resizePinned(size_t Bytes) override {
    Slots.assign(Bytes / sizeof(double), 1);
    return reinterpret_cast<std::byte *>(Slots.data());
  }
  std::optional<size_t> workspaceFor(const Kernel &) override { return 0; }

  sim::Timeline Card{sim::H100};
  std::map<Queue, double> ReadyAt;
  std::map<Event, double> Events;
  std::vector<double> Slots;
  size_t PivotsAt = SIZE_MAX;
  std::span<std::byte> Pivots;
};

class TimedRegistrar final : public Registrar {
public:
  static inline double SecondsPerByte = 0.1 / 1e9;

private:
  bool isDriverShared() override { return false; }
  bool isPinnedByProgram(Range) override { return false; }
  std::optional<std::string> pin(Range Pages) override {
    spinUntil(now() + double(Pages.size()) * SecondsPerByte);
    return std::nullopt;
  }
  void unpin(Range) override {}
  const std::byte *readThroughDevice(const Copy &Runs) override {
    const double End =
        now() + 2 * sim::H100.copySeconds(Runs.Width, Runs.Count);
    for (size_t I = 0; I < Runs.Count; ++I)
      std::memcpy(&Read[I * Runs.Width], Runs.Host + I * Runs.HostPitch,
                  Runs.Width);
    spinUntil(End);
    return Read.data();
  }
  double time(const std::function<void()> &Work) override {
    const double Start = now();
    Work();
    return now() - Start;
  }

  std::array<std::byte, MaxReadBytes> Read{};
};

inline constexpr Backend Timed{
    .Key = "",
    .Name = "",
    .BlasName = "",
    .SolverName = "",
    .Headers = "",
    .Monitor = "",
    .List =
        [](bool) {
          return std::vector{
              DeviceInfo{.Api = &Timed,
                         .Name = sim::H100.Name,
                         .Rates = sim::simulatedProfile(Profile().PackRate),
                         .TotalMemory = size_t(sim::H100.Memory)}};
        },
    .Open = [](const DeviceInfo &) -> std::unique_ptr<Device> {
      return std::make_unique<TimedCard>();
    },
    .OpenRegistrar = [](const DeviceInfo &) -> std::unique_ptr<Registrar> {
      return std::make_unique<TimedRegistrar>();
    },
    .LoadSolver = [](const DeviceInfo &) { return std::string(); }};

} // namespace accel::bench

#endif // ACCEL_BENCH_TIMEDCARD_H
