//===- RouteBench.cpp - Each route, for a rank with one core --------------===//
//
// Calls go through the whole runtime, on real arrays, beside a TimedCard. Each
// cell of a table is a process of its own, which allocates its arrays anew for
// every call.
//
//===----------------------------------------------------------------------===//

#include "TimedCard.h"

#include <cstdio>
#include <malloc.h>
#include <sys/wait.h>

using namespace accel;
using namespace accel::bench;

extern "C" abi::GetHeap accel_heap_v1; // NOLINT(readability-identifier-naming)

namespace {

struct Setting {
  const char *Title;
  bool HasHeap = false, RequiresDevice = false;
  /// How many times the usual cost registering has.
  double Dearness = 1;
  /// It has a profile by which adding and pinning never pay.
  bool StagesAll = false;
};

struct Outcome {
  /// Of the calls from the third on: the median, the slowest, and the last
  /// one's bytes.
  double Median, Slowest, Uploaded, Copied;
};

struct Problem {
  const char *Title;
  Operation Op;
  int64_t DeviceMemory = 0;
};

} // namespace

constexpr int64_t Order = 16384;
constexpr Setting Settings[] = {{"all staged", false, false, 1, true},
                                {"no option"},
                                {"10x dearer", false, false, 10},
                                {"pinned heap", true},
                                {"and required", true, true}};
const Problem Products[] = {
    {"4096^3", {.M = 4096, .N = 4096, .K = 4096}},
    {"8192^3", {.M = 8192, .N = 8192, .K = 8192}},
    {"16384^3", {.M = Order, .N = Order, .K = Order}},
    {"32 x 2400 x 93536", {.M = 32, .N = 2400, .K = 93536}},
    {"16384^2 x 512, beta 1", {.M = Order, .N = Order, .K = 512, .Beta = 1}}};
const Problem Others[] = {
    {"8192^3 in 256 MiB", {.M = 8192, .N = 8192, .K = 8192}, 256 << 20},
    {"dpotrf",
     {.Kind = Family::Potrf, .Triangle = Uplo::Lower, .M = Order, .N = Order}},
    {"dgetrf", {.Kind = Family::Getrf, .M = Order, .N = Order}}};

static ProcessInfo processFor(const Problem &P, const Setting &How) {
  ProcessInfo Here{.Chosen = &Timed};
  Here.Opts.Offload = OffloadMode::Always;
  Here.Opts.RequireDevice = How.RequiresDevice;
  if (P.DeviceMemory)
    Here.Opts.DeviceMemory = {double(P.DeviceMemory), false};
  if (How.StagesAll) {
    Here.Saved = {.QuotedDevice = '"' + std::string(sim::H100.Name) + '"',
                  .Device = sim::simulatedProfile(Profile().PackRate),
                  .Host = assumedHost(1)};
    Here.Saved->Device.AddRate = Here.Saved->Device.RegisterRate = 1;
  }
  if (How.HasHeap) {
    // This stands for the driver that the heap would find.
    Here.Heap = accel_heap_v1();
    Here.Heap->Attach([](uintptr_t, size_t) { return true; }, 0);
  }
  return Here;
}

static Outcome measure(const Problem &P, const Setting &How) {
  constexpr size_t Calls = 7, Early = 2;
  TimedRegistrar::SecondsPerByte *= How.Dearness;
  Runtime &Process = *new Runtime(processFor(P, How));
  Statistics &Stats = Process.Counts.Stats;
  std::vector<double> Times;
  for (size_t I = 0; I < Calls; ++I) {
    Call C = callOf(P.Op);
    PerMatrix<std::vector<double>> Arrays;
    for (Operand Op : AllMatrices) {
      Arrays[Op].assign(C[Op].Form.bounds().area(), double(I + 1));
      C[Op].Data = reinterpret_cast<std::byte *>(Arrays[Op].data());
      C[Op].Ld = C[Op].Form.Rows;
    }
    Stats.clearCounts();
    const double Start = now();
    if (FallbackReason Why = sim::dispatch(Process, C, [] {}))
      throw DeviceError{*Why};
    if (I >= Early)
      Times.push_back(now() - Start);
  }
  std::ranges::sort(Times);
  return {Times[Times.size() / 2], Times.back(), double(Stats.BytesToDevice),
          double(Stats.BytesCopiedByHost)};
}

static Outcome measureInChild(const Problem &P, const Setting &How) {
  auto *Shared = static_cast<Outcome *>(
      mmap(nullptr, sizeof(Outcome), PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  if (fork() == 0) {
    try {
      *Shared = measure(P, How);
    } catch (const DeviceError &Error) {
      std::fprintf(stderr, "route-bench: %s\n", Error.text().c_str());
      std::_Exit(1);
    }
    std::_Exit(0);
  }
  int Status = 0;
  if (wait(&Status) < 0 || Status != 0)
    std::exit(1);
  return *Shared;
}

/// For a product, the longest stage with each operand moved once. For a
/// factorisation, the card's time plus its operand's way there and back.
static double boundOf(const Call &C) {
  const double Up = C.bytesRead() / sim::H100.LinkRate,
               Down = C.bytesWritten() / sim::H100.LinkRate;
  return isLapack(C.Kind) ? Up + cardSeconds(C) + Down
                          : std::max({Up, cardSeconds(C), Down});
}

/// Prints a row for each setting, and returns their ratios to the bound.
static std::vector<double> report(const Problem &P) {
  const double Bound = boundOf(callOf(P.Op));
  std::printf("\n%s: the bound is %.1f ms\n", P.Title, Bound * 1e3);
  std::vector<double> Ratios;
  for (const Setting &How : Settings) {
    const Outcome R = measureInChild(P, How);
    std::printf("  %-14s %9.1f %7.2f %8.2f %9.0f %9.0f\n", How.Title,
                R.Median * 1e3, R.Median / Bound, R.Slowest / Bound,
                R.Uploaded / 1e6, R.Copied / 1e6);
    std::fflush(stdout);
    Ratios.push_back(R.Median / Bound);
  }
  return Ratios;
}

int main(int Argc, char **Argv) {
  // Filling fresh pages, which is not timed, would take most of the run.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  cpu_set_t One;
  CPU_ZERO(&One);
  CPU_SET(sched_getcpu(), &One);
  sched_setaffinity(0, sizeof(One), &One);
  std::printf("SIMULATED: an H100, beside one core's measured work. Five calls "
              "from the third on.\n%16s %9s %7s %8s %9s %9s\n",
              "", "median ms", "ratio", "slowest", "MB up", "MB copied");
  auto IsWanted = [&](const Problem &P) {
    return Argc == 1 || std::strstr(P.Title, Argv[1]);
  };
  std::vector<double> Product(std::size(Settings), 1);
  for (const Problem &P : Products)
    if (IsWanted(P))
      std::ranges::transform(Product, report(P), Product.begin(),
                             std::multiplies());
  if (Argc == 1) {
    std::puts("\nThe geometric mean of those five (target for the last: 1.25)");
    for (size_t I = 0; I < Product.size(); ++I)
      std::printf("  %-24s %7.2f\n", Settings[I].Title,
                  std::pow(Product[I], 1.0 / std::size(Products)));
  }
  for (const Problem &P : Others)
    if (IsWanted(P))
      report(P);
}
