//===- Replay.h - A tile plan on the simulator's clock, without operands --===//

#ifndef ACCEL_SIMULATOR_REPLAY_H
#define ACCEL_SIMULATOR_REPLAY_H

#include "Dispatch/Pipeline.h"
#include "Simulator/Clock.h"

#include <cmath>
#include <map>

namespace accel::sim {

/// The profile of the simulated card, with the host packing at \p PackRate.
inline Profile simulatedProfile(double PackRate = INFINITY) {
  CardRates Card;
  return {Card.Flops,       Card.Flops,         Card.LinkRate,
          Card.CopyLatency, Card.LaunchLatency, PackRate};
}

/// A device and a host that do nothing but keep time.
class Replay final : public Device, public Stager {
public:
  /// The simulated seconds that the real pipeline takes over \p Plan.
  static double seconds(const TilePlan &Plan, Type Element,
                        double PackRate = INFINITY) {
    Replay Machine(double(sizeOf(Element)) / PackRate);
    std::byte Nowhere{};
    Pipeline(Machine, Machine, Plan, Element, &Nowhere, 0).run();
    return Machine.Clock.now();
  }

private:
  explicit Replay(double SecondsPerElement)
      : SecondsPerElement(SecondsPerElement) {}

  size_t availableMemory() override { return 0; }
  bool resizeArena(size_t) override { return false; }
  std::byte *resizePinned(size_t) override { return nullptr; }

  void book(Queue Q, double Amount) {
    ReadyAt[Q] =
        Card.book(Engine(Q), Amount, std::max(ReadyAt[Q], Clock.now()));
  }
  void upload(const Copy &C) override {
    book(Queue::Upload, double(C.Width * C.Count));
  }
  void download(const Copy &C) override {
    book(Queue::Download, double(C.Width * C.Count));
  }
  void run(const Kernel &K) override { book(Queue::Compute, K.flops()); }
  void record(Queue Q, Event E) override { Clock.mark(Events[E] = ReadyAt[Q]); }
  void waitFor(Queue Q, Event E) override {
    ReadyAt[Q] = std::max(ReadyAt[Q], Events[E]);
  }
  bool isDone(Event E) override { return Clock.poll(Events[E]); }
  void finish(Event E) override { Clock.advanceTo(Events[E]); }

  void charge(const Transfer &T) {
    Clock.advanceTo(Clock.now() + double(T.Area.area()) * SecondsPerElement);
  }
  void pack(const Transfer &T, std::byte *) override { charge(T); }
  void unpack(const Transfer &T, const std::byte *) override { charge(T); }

  double SecondsPerElement;
  HostClock Clock;
  Timeline Card;
  std::map<Queue, double> ReadyAt;
  std::map<Event, double> Events;
};

} // namespace accel::sim

#endif // ACCEL_SIMULATOR_REPLAY_H
