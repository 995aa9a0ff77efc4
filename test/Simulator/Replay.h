//===- Replay.h - A call on the simulator's clock, without operands -------===//

#ifndef ACCEL_SIMULATOR_REPLAY_H
#define ACCEL_SIMULATOR_REPLAY_H

#include "Execution/Job.h"
#include "Simulator/Clock.h"
#include "Transfer/Pipeline.h"

#include <cmath>
#include <deque>
#include <map>

namespace accel::sim {

/// The profile of a simulated card, with the host packing at \p PackRate.
/// Hashing costs two thirds of packing.
inline Profile simulatedProfile(double PackRate = INFINITY,
                                CardRates Card = H100) {
  return {Card.SingleFlops, Card.DoubleFlops,   Card.LinkRate,
          Card.CopyLatency, Card.LaunchLatency, PackRate,
          1.5 * PackRate,   Card.MemoryRate,    Card.Duplex};
}

/// The plan for \p Op in an arena of at most \p Memory, which is empty if there
/// is none.
inline DevicePlan planOf(const Operation &Op, const Profile &Rates,
                         int64_t Memory = INT64_MAX) {
  return familyOf(Op.Kind)
      .plan(callOf(Op), {Rates, Memory})
      .value_or(DevicePlan());
}

/// A card, and the host's work for it, that do nothing but keep time.
class Replay final : public Queues, public Stager {
public:
  /// How an operand that is mirrored fares.
  enum Fate { Copied, Missed, Hit, Proved };

  Replay(HostClock &Clock, CardRates Rates, double PackRate,
         PerMatrix<Fate> Fates = {})
      : Clock(Clock), Card(Rates), PackRate(PackRate), Fates(Fates) {}

  /// The simulated seconds that the real pipeline takes over \p Plan on an
  /// H100.
  static double seconds(const DevicePlan &Plan, double PackRate = INFINITY) {
    HostClock Clock;
    Replay Machine(Clock, H100, PackRate);
    Machine.pipelineFor(Plan).run();
    return Clock.now();
  }

  Pipeline pipelineFor(const DevicePlan &Plan) {
    static std::byte Nowhere;
    AddsProduct = Plan.Via.AddsProduct;
    return {*this, *this, Plan, &Nowhere, 0};
  }

private:
  void book(Queue Q, double Seconds) {
    ReadyAt[Q] =
        Card.book(Engine(Q), Seconds, std::max(ReadyAt[Q], Clock.now()));
  }
  void upload(const Copy &C) override {
    book(Queue::Upload, Card.Rates.copySeconds(C.Width, C.Count));
  }
  void download(const Copy &C) override {
    book(Queue::Download, Card.Rates.copySeconds(C.Width, C.Count));
  }
  void run(const Kernel &K) override {
    double Elements = 0;
    const Call One = callOf(K);
    for (Operand Op : AllMatrices)
      Elements += double(One[Op].Form.bounds().area());
    book(Queue::Compute, Card.Rates.kernelSeconds(
                             One.flops(), isDouble(K.Element),
                             Elements * double(K.Count * sizeOf(K.Element))));
  }
  void record(Queue Q, Event E) override { Clock.mark(Events[E] = ReadyAt[Q]); }
  void waitFor(Queue Q, Event E) override {
    ReadyAt[Q] = std::max(ReadyAt[Q], Events[E]);
  }
  bool isDone(Event E) override { return Clock.poll(Events[E]); }
  void finish(Event E) override { Clock.advanceTo(Events[E]); }

  void charge(const Transfer &T, double Copies, bool Hashes) {
    Clock.advanceTo(Clock.now() + double(T.Area.area() * sizeOf(T.Element)) /
                                      PackRate *
                                      (Copies + (Hashes ? 1 / 1.5 : 0)));
  }
  std::span<const Transfer> pack(const Transfer &T, std::byte *) override {
    Fate Its = Fates[T.Op];
    charge(T, Its <= Missed ? 1 : 0,
           Its == Hit || (Its == Missed && T.Op != OpC));
    return {&T, Its <= Missed ? 1U : 0U};
  }
  void unpack(const Transfer &T, const std::byte *) override {
    charge(T, AddsProduct ? 1 / Profile::AddingShare : 1,
           Fates[OpC] == Missed || Fates[OpC] == Hit);
  }

  HostClock &Clock;
  Timeline Card;
  double PackRate;
  PerMatrix<Fate> Fates;
  bool AddsProduct = false;
  std::map<Queue, double> ReadyAt;
  std::map<Event, double> Events;
};

/// The seconds that \p Work, whose parts have been planned, takes on cards that
/// each have their own link.
inline double replay(const Job &Work, CardRates Card, double PackRate,
                     PerMatrix<Replay::Fate> Fates = {}) {
  HostClock Clock;
  std::deque<Replay> Cards;
  std::deque<Pipeline> Pipelines;
  std::vector<Pipeline *> All;
  All.reserve(Work.Parts.size());
  for (const Subproblem &P : Work.Parts)
    All.push_back(&Pipelines.emplace_back(
        Cards.emplace_back(Clock, Card, PackRate, Fates).pipelineFor(P.Plan)));
  Pipeline::runTogether(All, Work.Parts.front().Where.Columns.has_value());
  return Clock.now();
}

} // namespace accel::sim

#endif // ACCEL_SIMULATOR_REPLAY_H
