//===- Bench.cpp - accel bench --------------------------------------------===//

#include "Machine/Commands.h"

#include "Machine/HostLibrary.h"
#include "Machine/Plot.h"
#include "Machine/Rates.h"
#include "Machine/Trial.h"
#include "Support/Json.h"
#include "Support/Message.h"
#include "Support/OutputFile.h"

#include <cstdio>
#include <cstring>
#include <unistd.h>

using namespace accel;

/// A side that takes longer than this for one call is not tried on larger ones.
constexpr double Patience = 0.7;

namespace {

struct Series {
  const char *Title;
  Operation (*At)(int64_t N);
};

} // namespace

constexpr Series AllSeries[] = {
    {"dgemm, n x n x n",
     [](int64_t N) { return Operation{.M = N, .N = N, .K = N}; }},
    {"sgemm, n x n x n",
     [](int64_t N) {
       return Operation{.Element = Type::S, .M = N, .N = N, .K = N};
     }},
    {"dgemm, n x n x 256",
     [](int64_t N) { return Operation{.M = N, .N = N, .K = 256}; }},
    {"dgemm, 32 x n x n",
     [](int64_t N) { return Operation{.M = 32, .N = N, .K = N}; }}};

static void progress(const std::string &What) {
  static int Step = 0;
  std::fflush(stdout);
  std::fprintf(stderr, "accel bench: [%d/%zu] %s\n", ++Step,
               std::size(AllSeries) + 3, What.c_str());
}

/// Finding out at the end would lose the measurements.
static void checkWritable(const std::string &Path) {
  size_t Slash = Path.rfind('/');
  std::string Folder = Slash == Path.npos ? "." : Path.substr(0, Slash + 1);
  if (access((Path + "/").c_str(), F_OK) == 0)
    errno = EISDIR;
  else if (access(Path.c_str(), W_OK) == 0 ||
           (errno == ENOENT && access(Folder.c_str(), W_OK) == 0))
    return;
  throw DeviceError{Reason::Fault,
                    "cannot write " + Path + ": " + std::strerror(errno)};
}

static void save(const std::string &Path, const std::string &Text) {
  if (!replaceFile(Path, Text))
    throw DeviceError{Reason::Fault,
                      "cannot write " + Path + ": " + std::strerror(errno)};
}

/// Prints a table as it goes.
static Panel compare(const Series &Of, int64_t Largest, const HostLibrary &Host,
                     Offload &Devices) {
  progress(Of.Title);
  std::printf("\n%-20s %10s %10s %10s  (GFLOP/s)\n", Of.Title, "host", "device",
              "resident");
  Panel Result{Of.Title, {}};
  bool CanRun = Devices.first().HasDouble || !isDouble(Of.At(1).Element);
  std::array IsOn{true, CanRun, CanRun};
  for (int64_t N = 64; N <= Largest && IsOn != std::array<bool, 3>(); N *= 2) {
    Panel::Point &Here = Result.Points.emplace_back(Panel::Point{N, {}});
    std::string Row = format("%20ld", N);
    for (size_t Side = 0; Side < IsOn.size(); ++Side) {
      if (!IsOn[Side]) {
        Row += format(" %10s", "-");
        continue;
      }
      ExactProduct P(Of.At(N));
      double Seconds = bestSeconds(
          [&] { Side ? Devices.run(P.C, Side == 2) : Host.multiply(P.C); });
      if (!P.isRight())
        throw DeviceError{Reason::Mismatch,
                          format("the %s gave a wrong result for %s at n = %ld",
                                 Side ? "device" : "host's BLAS", Of.Title, N)};
      Here.Rates[Side] = P.C.flops() / Seconds / 1e9;
      IsOn[Side] = Seconds < Patience;
      Row += format(" %10.1f", Here.Rates[Side]);
    }
    std::fputs(Row.c_str(), stdout);
    std::puts(std::max(Here.Rates[1], Here.Rates[2]) <= Here.Rates[0] ||
                      !Here.Rates[0]
                  ? ""
              : Here.Rates[1] > Here.Rates[0] ? "  offload pays"
                                              : "  pays on resident inputs");
    std::fflush(stdout);
  }
  return Result;
}

static double bestHostRate(const Panel &P) {
  return 1e9 * std::ranges::max(P.Points, {}, [](const auto &At) {
                 return At.Rates[0];
               }).Rates[0];
}

static void printProfile(const SavedProfile &P) {
  std::printf(
      "\ndevice   %.0f GFLOP/s double, %.0f single; memory %.0f GB/s; "
      "launch %.1f us\n"
      "link     %.1f GB/s, or %.1f both ways; %.1f us a copy; start-up %.2f s\n"
      "host     %.0f GFLOP/s double, %.0f single; memory %.1f GB/s; "
      "%.0f cores\n"
      "packing  %.1f GB/s; adding %.1f GB/s; hashing %.1f GB/s; %.0f threads\n"
      "pinning  %.1f GB/s\n",
      P.Device.DoubleFlops / 1e9, P.Device.SingleFlops / 1e9,
      P.Device.MemoryRate / 1e9, P.Device.LaunchLatency * 1e6,
      P.Device.LinkRate / 1e9, P.Device.LinkRate * P.Device.Duplex / 1e9,
      P.Device.CopyLatency * 1e6, P.StartUp, P.Host.DoubleFlops / 1e9,
      P.Host.SingleFlops / 1e9, P.Host.MemoryRate / 1e9, P.Cores,
      P.Device.PackRate / 1e9, P.Device.AddRate / 1e9, P.Device.HashRate / 1e9,
      P.Threads, P.Device.RegisterRate / 1e9);
}

void accel::runBench(const BenchOptions &Asked, const ProcessInfo &Here) {
  if (Asked.Output == Asked.Plot)
    throw DeviceError{Reason::Fault,
                      "the profile and the plot need different files"};
  checkWritable(Asked.Output);
  checkWritable(Asked.Plot);
  const HostLibrary Host = HostLibrary::openBlas(Asked.Blas);

  progress("starting the device");
  SavedProfile Found;
  double Start = now();
  // Its exit handler needs it.
  Offload &Devices = *new Offload(Here);
  Devices.run(
      ExactProduct({.Element = Type::S, .M = 256, .N = 256, .K = 256}).C,
      false);
  Found.StartUp = now() - Start;
  const DeviceInfo &About = Devices.first();
  std::string Title = format("%s against %s on %d cores", About.Name.c_str(),
                             Host.Name.c_str(), Here.Cores);
  std::puts(Title.c_str());

  progress("the device's link and kernels");
  Found.Device = measureDevice(About, Asked.Largest);
  progress("packing and hashing");
  Workers Threads(processAffinity(), Workers::countFor(Here.Cores));
  measureCopies(Threads, Found.Device);

  std::vector<Panel> Panels;
  for (const Series &Of : AllSeries)
    Panels.push_back(compare(Of, Asked.Largest, Host, Devices));
  ExactProduct Thin({.M = Asked.Largest, .N = 2, .K = Asked.Largest});
  Found.Host = {bestHostRate(Panels[1]), bestHostRate(Panels[0]),
                Thin.C.bytesRead() /
                    bestSeconds([&] { Host.multiply(Thin.C); }),
                Here.Cores};
  Found.QuotedDevice = json::Value(About.Name).text();
  Found.Cores = Here.Cores;
  Found.Threads = Workers::countFor(Here.Cores);

  printProfile(Found);
  save(Asked.Output, Found.serialize());
  save(Asked.Plot, renderSvg(Title, Panels));
  std::printf(
      "\nThe plot is %s. To decide from these rates, set ACCEL_PROFILE=%s\n",
      Asked.Plot.c_str(), Asked.Output.c_str());
}
