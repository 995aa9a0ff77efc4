//===- Scenario.h - A whole process on the simulator's clock --------------===//
//
// Calls go through the runtime's own life cycle, from their arguments on, and
// its plans through its pipeline. The host and the card only keep time, and
// behave differently from what the policy assumes. No element is copied, so
// what the cache would find is modelled.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_SIMULATOR_SCENARIO_H
#define ACCEL_SIMULATOR_SCENARIO_H

#include "Device/Backends.h"
#include "Entry/Dispatch.h"
#include "Simulator/Replay.h"

#include <bit>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

namespace accel::sim {

struct Node {
  CardRates Card;
  int Cores;
  /// How many ranks use the card, all at the same time.
  int Sharers;
  int Cards = 1;
  /// What the host's BLAS reaches on one core, on large matrices.
  double CoreFlops = 40e9;
  /// Less than the runtime expects.
  double PackRate = 7e9 * std::min(Cores, 12);

  double hostSeconds(const Call &Op) const {
    if (isLapack(Op.Kind))
      return solverSecondsOnHost(
          Op, {2 * CoreFlops * Cores, CoreFlops * Cores, 10e9 * Cores, Cores});
    // Thin matrices neither fill a core's registers nor spread over many.
    auto Thinnest = double(std::min({Op.M, Op.N, Op.K}));
    double Used = std::clamp(Op.flops() / 2e6, 1.0, double(Cores));
    double Rate =
        CoreFlops * (isDouble(Op.Element) ? 1 : 2) * Thinnest / (Thinnest + 8);
    double Bandwidth = std::min(10e9 * Used, 250e9 / Sharers);
    return 1e-6 + std::max(Op.flops() / (Rate * Used),
                           (Op.bytesRead() + Op.bytesWritten()) / Bandwidth);
  }

  CardRates shareOfCard() const {
    CardRates Own = Card;
    for (double *Rate :
         {&Own.SingleFlops, &Own.DoubleFlops, &Own.MemoryRate, &Own.LinkRate})
      *Rate /= Sharers;
    return Own;
  }
};

/// Address space for a program's arrays, which takes almost no memory. The
/// runtime reads only a few elements. Arrays that change are many views of one
/// small file.
class Arrays {
public:
  Arrays()
      : Next(map(nullptr, Reserved, MAP_PRIVATE | MAP_ANONYMOUS, -1)),
        Start(Next) {
    if (ftruncate(File, Period) != 0)
      throw std::bad_alloc();
  }
  ~Arrays() {
    munmap(Start, Reserved);
    close(File);
  }

  /// Gives up the arrays so far. Their addresses are not used again.
  void clear() {
    map(Start, Next - Start + Period, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
        -1);
  }

  std::byte *add(int64_t Bytes, bool IsFixed) {
    std::byte *New = std::exchange(Next, Next + alignTo(Bytes, Period));
    for (std::byte *At = New; !IsFixed && At < Next; At += Period)
      map(At, Period, MAP_SHARED | MAP_FIXED, File);
    return New;
  }

  /// Gives every element of the arrays that change a new value.
  void change() {
    static std::vector<uint64_t> Values(Period / sizeof(uint64_t));
    std::ranges::fill(Values, Values.front() + 1);
    if (pwrite(File, Values.data(), Period, 0) != Period)
      throw std::bad_alloc();
  }

private:
  static constexpr int64_t Period = 512 << 10, Reserved = int64_t(1) << 37;

  static std::byte *map(void *At, size_t Bytes, int Flags, int File) {
    void *Memory = mmap(At, Bytes, PROT_READ, Flags | MAP_NORESERVE, File, 0);
    if (Memory == MAP_FAILED)
      throw std::bad_alloc();
    return static_cast<std::byte *>(Memory);
  }

  const int File = memfd_create("arrays", MFD_CLOEXEC);
  std::byte *Next, *Start;
};

/// A device that is only ever started. Process replays the jobs.
struct IdleDevice : Device {
  void upload(const Copy &) override {}
  void run(const Kernel &) override {}
  void download(const Copy &) override {}
  void record(Queue, Event) override {}
  void waitFor(Queue, Event) override {}
  bool isDone(Event) override { return true; }
  void finish(Event) override {}
  size_t availableMemory() override { return size_t(H100.Memory); }
  bool resizeArena(size_t Bytes) override { return Bytes > 0; }
  std::byte *resizePinned(size_t) override { return nullptr; }
  void drain() override {}
  std::optional<Buffer> allocate(size_t) override { return Buffer(1 << 20); }
  void release(Buffer) override {}
  void move(Buffer, size_t, Buffer, size_t) override {}
  void stamp(Queue) override {}
  std::vector<double> takeStamps() override { return {}; }
};

/// Takes \p Posed through the runtime, with \p Host as the host's routine.
inline FallbackReason dispatch(Runtime &Process, const Call &Posed,
                               const std::function<void()> &Host) {
  // Fortran's arguments. Every pivot is row 1, and every workspace is ample.
  static std::vector<int64_t> Pivots(1 << 16, 1);
  std::array<std::array<uint64_t, 2>, RoleCount> Values{};
  std::array<uint64_t, MaxWords> Words{};
  size_t Count = 0;
  for (Arg Role : signature(Posed.Kind)) {
    if ((Role == Arg::RWork || Role == Arg::LRWork) &&
        !isComplex(Posed.Element))
      continue;
    uint64_t &Value = Values[size_t(Role)][0];
    const void *Address = &Value;
    if (isWorkspace(Role))
      Value = INT64_MAX;
    else if (Role < Arg::Alpha)
      withField(Posed, Role, [&](auto Field) {
        Value = isFlag(Role) ? lettersOf(Role)[size_t(Field)] : uint64_t(Field);
      });
    else if (isScalar(Role))
      storeScalar(Posed.Element, &Value,
                  Role == Arg::Alpha ? Posed.Alpha : Posed.Beta);
    else if (Role <= Arg::Pivots)
      Address = Role == Arg::Pivots ? static_cast<const void *>(Pivots.data())
                                    : Posed[operandOf(Role)].Data;
    Words[Count++] = std::bit_cast<uint64_t>(Address);
  }
  abi::Frame Frame{};
  std::copy_n(Words.begin(), abi::IntegerRegisters, Frame.Integers);
  Frame.Stack = &Words[abi::IntegerRegisters];

  IncomingCall In{
      {{RoutineIndex(Posed.routine()), 0}, Frame}, nullptr, 64, nullptr, Frame};
  Dispatch Life(Process, In);
  if (Life.begin())
    Host();
  Life.end(0);
  return Life.outcome();
}

class Process : Runtime {
public:
  /// What really happens, beyond the pipeline.
  static constexpr double StartUp = 0.8, SolverStartUp = 0.4, PerCall = 30e-6,
                          MigrationRate = 8e9;

  /// With \p IsRank, it is one of a job's several ranks even if it has its card
  /// to itself.
  explicit Process(const Node &On, const Options &Opts = {},
                   bool IsRank = false)
      : Runtime({Opts,
                 {.MayHavePeers = IsRank || On.Sharers > 1,
                  .LocalCount = On.Sharers},
                 On.Cores,
                 &Simulated}),
        On(On) {}

  /// Starts a run of calls of \p Op on new arrays. The program will not change
  /// those in \p Fixed.
  void pose(const Operation &Op, MatrixSet Fixed = {}) {
    Memory.clear();
    Posed = callOf(Op);
    IsFixed = Fixed;
    KeptOn = {};
    for (Operand X : AllMatrices) {
      Posed[X].Ld = std::max<int64_t>(Posed[X].Form.Rows, 1);
      Posed[X].Data = Memory.add(
          Posed[X].Form.bounds().area() * sizeOf(Op.Element), Fixed[X]);
    }
  }

  /// Makes one such call, and returns its seconds, less any start-up.
  double call(bool ChangesArrays = true);

  /// Why the last call ran on the host, and otherwise what it kept on the card.
  FallbackReason Why;
  MatrixSet Kept;
  double StartUps = 0;

private:
  Clock::time_point now() const override {
    return Clock::time_point(
        std::chrono::nanoseconds(std::llround(Seconds * 1e9)));
  }
  FallbackReason run(Job &Work, bool) override;

  static std::vector<DeviceInfo> list(bool) {
    const Node &On = Current->On;
    return std::vector(
        On.Cards,
        DeviceInfo{.Api = &Simulated,
                   .Name = On.Card.Name,
                   .Rates = simulatedProfile(Profile().PackRate, On.Card),
                   .TotalMemory = size_t(On.Card.Memory),
                   .IsCoherent = On.Card.IsCoherent});
  }
  static std::unique_ptr<Device> open(const DeviceInfo &) {
    Current->StartUps += StartUp;
    return std::make_unique<IdleDevice>();
  }
  static std::string loadSolver(const DeviceInfo &) {
    Current->StartUps += SolverStartUp;
    return "";
  }

  static constexpr Backend Simulated{.Key = "",
                                     .Name = "",
                                     .BlasName = "",
                                     .SolverName = "",
                                     .Headers = "",
                                     .Monitor = "",
                                     .Limits = Backends.front()->Limits,
                                     .List = list,
                                     .Open = open,
                                     .LoadSolver = loadSolver};
  static inline Process *Current;

  Node On;
  Arrays Memory;
  Call Posed;
  MatrixSet IsFixed;
  PerMatrix<uint32_t> KeptOn{};
  double Seconds = 0;
};

inline double Process::call(bool ChangesArrays) {
  Current = this;
  if (ChangesArrays)
    Memory.change();
  const double Start = Seconds;
  Why = dispatch(*this, Posed, [&] { Seconds += On.hostSeconds(Posed); });
  return Seconds - Start;
}

inline FallbackReason Process::run(Job &Work, bool) {
  PerMatrix<Replay::Fate> Fates{};
  uint32_t Used = 0;
  for (const Subproblem &P : Work.Parts)
    Used |= 1U << P.Index;
  Kept = Work.Parts.front().Keeps;
  const bool IsSolver = isLapack(Posed.Kind);
  for (Subproblem &P : Work.Parts) {
    const bool Migrates = Devices[P.Index].Pages.isUsable() && !IsSolver;
    for (Operand X : AllMatrices) {
      if (!P.Keeps[X])
        continue;
      const bool IsThere = (Used & ~KeptOn[X]) == 0;
      P.Where.Homes[X] = {Migrates ? Home::InPlace : Home::Cached,
                          {0, P.C[X].Form.Rows, 0, Buffer(1)}};
      Seconds += Migrates && !IsThere ? P.C[X].bytes() / MigrationRate : 0;
      Fates[X] = IsThere && IsFixed[X] ? Replay::Hit : Replay::Missed;
      P.Saved[X].Fingerprinted =
          Migrates || Fates[X] == Replay::Hit ? int64_t(P.C[X].bytes()) : 0;
    }
    if (!IsSolver)
      P.Plan = familyOf(P.C.Kind)
                   .plan(P.C, {Devices[P.Index].Rates,
                               Devices[P.Index].memory(), P.Where})
                   .value();
    P.Plan.follow(P.Where.Via, P.C);
  }
  for (Operand X : AllMatrices)
    KeptOn[X] |= Kept[X] ? Used : 0;
  // A solver takes as long as the model says for this card and this rate of
  // packing.
  Work.Seconds =
      PerCall +
      (IsSolver ? solverSecondsOnDevice(
                      Posed, {simulatedProfile(On.PackRate, On.shareOfCard())},
                      Kept.any(), Fates[OpA] == Replay::Hit,
                      Work.Parts.front().Where.Via)
                : replay(Work, On.shareOfCard(), On.PackRate, Fates));
  Seconds += Work.Seconds;
  return std::nullopt;
}

/// The shapes of the sweep, from the least work to the most.
inline std::vector<Operation> sweepShapes() {
  std::vector<Operation> Shapes;
  for (int64_t N = 64; N <= 16384; N *= 2) {
    Shapes.push_back({.M = N, .N = N, .K = N});
    for (int64_t Thin : {64, 512}) {
      if (4 * Thin > N)
        continue;
      Shapes.push_back({.M = N, .N = N, .K = Thin, .Beta = 1});
      Shapes.push_back({.M = N, .N = Thin, .K = N});
      Shapes.push_back({.M = Thin, .N = Thin, .K = N});
      Shapes.push_back({.M = N, .N = Thin, .K = Thin});
    }
  }
  Shapes.push_back(
      {.TransA = Trans::Transpose, .M = 32, .N = 2400, .K = 93536});
  Shapes.push_back({.M = 6008, .N = 128, .K = 256});
  std::ranges::sort(Shapes, {}, [](const Operation &Op) {
    return std::tuple(callOf(Op).flops(), Op.M, Op.N);
  });
  return Shapes;
}

struct SweepResult {
  /// Start-up included.
  double Host = 0, Device = 0, Auto = 0;
  /// The shape on which auto does worst against the host, start-up aside.
  double WorstRatio = 0;
  Operation Worst;
};

/// Makes each shape's call \p Repeats times, in one process for each policy.
inline SweepResult sweep(const Node &On, MatrixSet IsFixed, int Repeats = 100) {
  Options Always;
  Always.Offload = OffloadMode::Always;
  Process Auto(On, {}), Forced(On, Always);
  SweepResult R;
  for (const Operation &Op : sweepShapes()) {
    Auto.pose(Op, IsFixed);
    Forced.pose(Op, IsFixed);
    double Host = Repeats * On.hostSeconds(callOf(Op)), Own = 0;
    for (int I = 0; I < Repeats; ++I) {
      Own += Auto.call();
      R.Device += Forced.call();
    }
    R.Host += Host;
    R.Auto += Own;
    if (Own / Host > R.WorstRatio)
      R.WorstRatio = Own / Host, R.Worst = Op;
  }
  R.Auto += Auto.StartUps;
  R.Device += Forced.StartUps;
  return R;
}

} // namespace accel::sim

#endif // ACCEL_SIMULATOR_SCENARIO_H
