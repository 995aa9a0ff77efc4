//===- Clock.h - The simulator's virtual time -----------------------------===//
//
// The simulated libraries and the replay of tile plans both keep time with
// this, which is why their figures can be compared.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_SIMULATOR_CLOCK_H
#define ACCEL_SIMULATOR_CLOCK_H

#include <algorithm>
#include <array>
#include <cstdint>
#include <set>
#include <vector>

namespace accel::sim {

/// An H100 on PCIe 5.
struct CardRates {
  double Flops = 55e12;
  double LinkRate = 55e9;
  double CopyLatency = 6e-6;
  double LaunchLatency = 8e-6;
};

enum class Engine : uint8_t { Upload, Compute, Download };

/// One card. Each engine does one thing at a time, fixed cost included.
class Timeline {
public:
  /// Books \p Amount bytes or flops, and returns when they will be done.
  double book(Engine Which, double Amount, double NotBefore) {
    double &Free = FreeAt[size_t(Which)];
    Free = std::max(Free, NotBefore) +
           (Which == Engine::Compute
                ? Rates.LaunchLatency + Amount / Rates.Flops
                : Rates.CopyLatency + Amount / Rates.LinkRate);
    return Free;
  }

private:
  CardRates Rates;
  std::array<double, 3> FreeAt{};
};

/// The host's time, which passes only when the host waits or is charged.
class HostClock {
public:
  double now() const { return Now; }

  void advanceTo(double Time) {
    Now = std::max(Now, Time);
    Marks.erase(Marks.begin(), Marks.upper_bound(Now));
    Refused.clear();
  }

  /// Notes when an event will complete.
  void mark(double Time) {
    Marks.insert(Time);
    advanceTo(Now);
  }

  /// Whether \p Time has come. A host that asks again, having done nothing in
  /// between, is spinning, and spins until the next event.
  bool poll(double Time) {
    if (std::ranges::count(Refused, Time) && !Marks.empty())
      advanceTo(*Marks.begin());
    if (Time <= Now)
      Refused.clear();
    else
      Refused.push_back(Time);
    return Time <= Now;
  }

private:
  double Now = 0;
  std::set<double> Marks;
  std::vector<double> Refused;
};

} // namespace accel::sim

#endif // ACCEL_SIMULATOR_CLOCK_H
