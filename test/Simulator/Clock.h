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
#include <deque>
#include <set>
#include <vector>

namespace accel::sim {

/// Sustained rates, and the attributes that the driver gives.
struct CardRates {
  const char *Key, *Name;
  double SingleFlops, DoubleFlops, MemoryRate, LinkRate, Memory;
  int Capability, Multiprocessors, ClockRate, DoubleRatio, MemoryClock,
      BusWidth;
  bool IsCoherent = false;
  /// How many times LinkRate both directions carry together.
  double Duplex = 2;
  double CopyLatency = 6e-6;
  double LaunchLatency = 8e-6;
  /// What a kernel gets from pages that are in the host's memory.
  double RemoteRate = 57e9;

  double copySeconds(size_t Width, size_t Rows) const {
    constexpr double RowSeconds = 2.5e-9;
    return CopyLatency +
           double(Rows) * std::max(double(Width) / LinkRate, RowSeconds);
  }
  double kernelSeconds(double Flops, bool IsDouble, double Bytes,
                       double RemoteBytes = 0) const {
    return LaunchLatency +
           std::max({Flops / (IsDouble ? DoubleFlops : SingleFlops),
                     Bytes / MemoryRate, RemoteBytes / RemoteRate});
  }
};

inline constexpr double GiB = 1 << 30;
// clang-format off
inline constexpr std::array Cards{
  CardRates{"h100",         "Simulated H100",     55e12,   55e12,   2.8e12, 55e9,  80 * GiB, 90, 132, 1980000, 2,  2619000,  5120},
  CardRates{"a100",         "Simulated A100",     17.5e12, 17.5e12, 1.7e12, 25e9,  80 * GiB, 80, 108, 1410000, 2,  1593000,  5120, false, 1.5},
  CardRates{"consumer",     "Simulated RTX 4090", 60e12,   1.15e12, 0.9e12, 25e9,  24 * GiB, 89, 128, 2520000, 64, 10501000, 384},
  CardRates{"grace-hopper", "Simulated GH200",    53e12,   53e12,   3.4e12, 320e9, 96 * GiB, 90, 132, 1980000, 2,  2619000,  6144, true}};
// clang-format on
inline constexpr CardRates H100 = Cards[0];

enum class Engine : uint8_t { Upload, Compute, Download };

/// One card. Each engine does one thing at a time, fixed cost included.
class Timeline {
public:
  explicit Timeline(CardRates Rates) : Rates(Rates) {}

  /// Returns when the work will be done.
  double book(Engine Which, double Seconds, double NotBefore) {
    double &Free = FreeAt[size_t(Which)];
    const double Start = std::max(Free, NotBefore);
    Free = Start + Seconds;
    if (Which != Engine::Compute && Rates.Duplex < 2)
      Free = shareLink(Which == Engine::Upload, Start, Seconds);
    return Free;
  }

  CardRates Rates;

private:
  /// A copy gets what the other direction's, which were booked before it, leave
  /// of the link.
  double shareLink(bool IsUp, double Start, double Seconds) {
    constexpr size_t Remembered = 16;
    double Now = Start;
    for (auto [Begin, End] : Copies[!IsUp]) {
      for (auto [Until, Share] :
           {std::pair(Begin, 1.0), {End, Rates.Duplex - 1}}) {
        const double Spent = std::clamp(Until - Now, 0.0, Seconds / Share);
        Now += Spent;
        Seconds = std::max(Seconds - Spent * Share, 0.0);
      }
    }
    Copies[IsUp].emplace_back(Start, Now + Seconds);
    if (Copies[IsUp].size() > Remembered)
      Copies[IsUp].pop_front();
    return Now + Seconds;
  }

  std::array<double, 3> FreeAt{};
  std::array<std::deque<std::pair<double, double>>, 2> Copies;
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
