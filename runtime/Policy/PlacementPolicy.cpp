//===- PlacementPolicy.cpp - Choosing where a call runs -------------------===//
//
// Starting a device, bringing an operand to stay there and registering a block
// of the pinned heap are investments: they cost now, and pay only if calls keep
// coming, which nobody knows. They are made once the regret, which is what they
// would have saved so far, exceeds their cost. This is the ski-rental rule. So
// a short job makes none, and a long one loses at most their cost by the wait.
// A job that has gained from the device is bolder with operands that it has
// seen.
//
//===----------------------------------------------------------------------===//

#include "Policy/PlacementPolicy.h"

#include "Policy/Routing.h"

#include <cmath>
#include <utility>

using namespace accel;

/// The model is rough, so a small predicted gain is not believed: not over the
/// host, nor over a simpler way to use the device.
constexpr double Margin = 1.1;

/// An investment is a safe bet if it pays for itself within this many calls.
constexpr double QuickPayback = 16;

/// Below this, an operand costs less to upload than to keep track of.
constexpr double LeastKeptBytes = 256 << 10;

static size_t variantOf(const Placement &Where) {
  return Where.Count * 4 + Where.Via.direct().any() * 2 + Where.Keeps.any();
}

bool PlacementPolicy::caresForReuse(
    const Call &C, std::span<const DeviceModel> Devices) const {
  if (Opts.Residency == ResidencyMode::Off || C.Count > 1)
    return false;
  // A solver's factors are kept whatever the past says. It matters only for
  // whether they are there.
  if (const SolverFamily *Solver = familyOf(C.Kind).solver())
    return Solver->keepsMatrix() &&
           std::ranges::count(Devices, 0, &DeviceModel::StartUp) > 0;
  if (C.bytesRead() < LeastKeptBytes)
    return false;
  Reuses Ideal;
  Ideal.fill({1, 1, ~0U, true, true});
  Placement Where{{}, 1, ~MatrixSet()};
  return Opts.isForced() ||
         std::ranges::any_of(Devices, [&](const DeviceModel &Dev) {
           divide(C, {&Dev, 1}, {}, Where);
           return deviceSeconds(C, {&Dev, 1}, Where, Ideal, true) <
                  hostSeconds(C, Host) * OfHost.find(C).Value;
         });
}

std::vector<MatrixSet> PlacementPolicy::waysToKeep(const Call &C,
                                                   const Reuses &Past,
                                                   bool Migrates) const {
  const bool IsAlways = Opts.Residency == ResidencyMode::Always;
  MatrixSet None, Inputs;
  if (Opts.Residency == ResidencyMode::Off || C.Count > 1)
    return {None};
  // Factors are made to be used, and to keep them costs little beside that.
  // Only a square takes the same place when it is transposed.
  if (const SolverFamily *Solver = familyOf(C.Kind).solver()) {
    const Shape &A = C[OpA].Form;
    bool IsLarge = double(A.Rows) * double(A.Columns * sizeOf(C.Element)) >=
                   LeastKeptBytes;
    return {Inputs.set(OpA, Solver->keepsMatrix() && (IsAlways || IsLarge) &&
                                (!C.IsRowMajor || A.Rows == A.Columns))};
  }
  const bool MayKeepOutput = familyOf(C.Kind).tiled()->mayKeepOutput();
  if (IsAlways)
    return {Inputs.set().set(OpC, MayKeepOutput && !Migrates)};
  for (Operand X : AllMatrices)
    Inputs[X] = X != OpC && C[X].bytes() >= LeastKeptBytes &&
                (Migrates || Past[X].Unchanged > 0.5);
  if (Migrates)
    return {Inputs};

  // An input that was an earlier result is there only if results are kept.
  MatrixSet Fixed = Inputs, All = Inputs;
  for (Operand X : AllMatrices)
    if (Past[X].FeedsLater && !Past[X].KeptOn && Past[OpC].FeedsLater)
      Fixed.reset(X);
  All[OpC] =
      MayKeepOutput && C[OpC].bytes() >= LeastKeptBytes && Past[OpC].FeedsLater;
  std::vector Ways{None, Fixed, All};
  Ways.erase(std::unique(Ways.begin(), Ways.end()), Ways.end());
  return Ways;
}

PlacementPolicy::Option
PlacementPolicy::price(const Call &C, std::span<const DeviceModel> Devices,
                       const Reuses &Past, const Placement &Where) const {
  double Now = deviceSeconds(C, Devices, Where, Past, /*IsSettled=*/false);
  double Settled = (Where.Keeps | Where.Registers).any()
                       ? deviceSeconds(C, Devices, Where, Past,
                                       /*IsSettled=*/true)
                       : Now;
  double Ratio = OfDevice.find(C, variantOf(Where)).Value, StartUp = 0;
  for (const Partition &S : Where.partitions())
    StartUp += Devices[S.Index].StartUp;
  return {Where, Now, Now * Ratio, Settled * Ratio, StartUp};
}

/// The ways to carry out \p Where, those that invest the least first.
std::vector<PlacementPolicy::Option>
PlacementPolicy::routes(const Call &C, std::span<const DeviceModel> Devices,
                        const Reuses &Past, Placement Where) const {
  const Router Choose(Opts, C, Devices, Past);
  std::vector Found{price(C, Devices, Past, Choose.forOneCall(Where))};
  // It may be too large to stay.
  if (std::isinf(Found[0].Now) && Where.Keeps.any()) {
    Where.Keeps = {};
    Found[0] = price(C, Devices, Past, Choose.forOneCall(Where));
  }
  // Factors are not worth keeping where they are uploaded again sooner than
  // their fingerprints are checked.
  const Profile &Rates = Devices[Where.Partitions[0].Index].Rates;
  if (familyOf(C.Kind).solver() && Where.Keeps.any() &&
      Opts.Residency != ResidencyMode::Always &&
      Rates.HashRate < Rates.LinkRate) {
    Where.Keeps = {};
    if (const Placement Direct = Choose.forOneCall(Where);
        Direct.Via.Uploads[OpA])
      Found.push_back(price(C, Devices, Past, Direct));
  }
  if (Choose.whose(Pinning::InHeap).any())
    if (const Placement Heap = Choose.withHeap(Where); Heap.Registers.any())
      Found.push_back(price(C, Devices, Past, Heap));
  return Found;
}

/// The ways to offload, each better in the long run than the one before.
std::vector<PlacementPolicy::Option>
PlacementPolicy::options(const Call &C, std::span<const DeviceModel> Devices,
                         const Reuses &Past) const {
  // The devices, the most promising first.
  std::vector<std::pair<double, size_t>> Order;
  for (size_t I = 0; I < Devices.size(); ++I) {
    Placement Alone{{Partition{I, {}}}, 1};
    divide(C, Devices, Past, Alone);
    if (Devices[I].IsUsable)
      Order.emplace_back(Devices.size() == 1
                             ? 0
                             : deviceSeconds(C, Devices, Alone, Past, false) *
                                   (Devices[I].StartUp > 0 ? Margin : 1),
                         I);
  }
  std::ranges::sort(Order);

  // Whoever forces offload and names several devices wants them all used.
  bool WantsAll = Opts.isForced() && Opts.Devices.size() > 1;
  std::vector<Option> Found;
  Placement Where;
  for (auto [Seconds, Index] : Order) {
    Where.Partitions[Where.Count++].Index = Index;
    std::sort(Where.Partitions.begin(),
              Where.Partitions.begin() + ptrdiff_t(Where.Count),
              [](const Partition &X, const Partition &Y) {
                return X.Index < Y.Index;
              });
    bool IsFirst = true;
    for (auto Keeps :
         waysToKeep(C, Past, Devices[Order.front().second].Migrates)) {
      Where.Keeps = Keeps;
      if (!divide(C, Devices, Past, Where))
        return Found;
      if (WantsAll && std::exchange(IsFirst, false))
        Found.clear();
      for (const Option &Next : routes(C, Devices, Past, Where))
        if (Found.empty() || Next.Settled * Margin < Found.back().Settled)
          Found.push_back(Next);
    }
  }
  return Found;
}

/// A call that always leaves never shows that the host would have been faster.
bool PlacementPolicy::isHostWorthTiming(const Call &C, double OnDevice) const {
  auto [Ratio, IsMeasured] = OfHost.find(C);
  double Predicted = hostSeconds(C, Host);
  return Learns && C.Count == 1 && !IsMeasured &&
         Predicted * std::min(Ratio, 1.0) < 1.5 * OnDevice &&
         Predicted * Ratio < 4 * OnDevice;
}

/// Takes out the devices that cannot run the solver's call \p C, and adds the
/// loading of its library to the others' start-up. Returns why none is left, if
/// none is.
static FallbackReason adaptToSolver(const Call &C,
                                    std::span<DeviceModel> Devices) {
  Reason Why = Reason::NoSolver;
  for (DeviceModel &Dev : Devices) {
    if (!needsSolverLibrary(C.Kind))
      Dev.Solver = SolverState::Loaded;
    Dev.IsUsable &= Dev.Solver != SolverState::Absent;
    Why = Dev.IsUsable ? Reason::TooLarge : Why;
    Dev.IsUsable &= solverFits(C, Dev);
    Dev.StartUp += Dev.Solver == SolverState::Loaded ? 0 : SolverStartUpSeconds;
  }
  return std::ranges::any_of(Devices, &DeviceModel::IsUsable) ? FallbackReason()
                                                              : Why;
}

Decision PlacementPolicy::decide(const Call &C,
                                 std::vector<DeviceModel> Devices,
                                 const Reuses &Past, bool MustOffload) {
  if (familyOf(C.Kind).solver())
    if (FallbackReason Why = adaptToSolver(C, Devices))
      return {Why, {}};
  MustOffload |= Opts.isForced();
  std::vector<Option> Ways = options(C, Devices, Past);
  double Predicted = hostSeconds(C, Host);
  double OnHost = Predicted * OfHost.find(C).Value / Margin;

  // What is there to be had without investing.
  const Option *Chosen = MustOffload ? &Ways.front() : nullptr;
  double Plain = Chosen ? Chosen->Now + Chosen->StartUp : OnHost;
  for (const Option &Way : Ways) {
    if (Way.Now + Way.StartUp < Plain) {
      Plain = Way.Now + Way.StartUp;
      Chosen = &Way;
    }
  }
  double Investment = 0;
  for (const Option &Way : Ways) {
    double Extra = Way.Now + Way.StartUp - Plain;
    bool IsSafeBet =
        (Past[OpA].Seen > 0.5 || Past[OpB].Seen > 0.5) &&
        Extra <= std::min(Gained / 2, QuickPayback * (Plain - Way.Settled));
    if (Way.Settled < (Chosen ? Chosen->Settled : OnHost) &&
        (Extra <= Regret || IsSafeBet)) {
      Investment = Extra;
      Chosen = &Way;
    }
  }

  const Option &Best = Ways.back(), &First = Ways.front();
  bool IsOnHost =
      !Chosen || (!MustOffload && isHostWorthTiming(C, Chosen->Settled));
  // Now and then a loser that the model favours gets another chance, in case it
  // was timed at a bad moment.
  if (Learns && !MustOffload && OfHost.isDueForRetrial(C)) {
    if (IsOnHost && First.StartUp == 0 &&
        First.Predicted * Margin < Predicted) {
      IsOnHost = First.Now > 3 * OnHost;
      Chosen = &First;
    } else if (!IsOnHost && Predicted < Chosen->Predicted) {
      IsOnHost = OnHost < 3 * Chosen->Now;
    }
  }
  if (!IsOnHost)
    return {std::nullopt, Chosen->Where, Chosen->Predicted,
            Best.Settled, Investment,    Chosen == &Best};
  return {Best.Settled < OnHost && Best.Now + Best.StartUp > OnHost
              ? Reason::StartUp
              : Reason::NotFaster,
          {},
          Predicted,
          Best.Settled * Margin,
          0,
          false};
}

std::optional<double> PlacementPolicy::settledSeconds(const Call &C,
                                                      DeviceModel Dev,
                                                      const Reuses &Past,
                                                      double OnHost) const {
  if (familyOf(C.Kind).solver() && adaptToSolver(C, {&Dev, 1}))
    return std::nullopt;
  const double Best = options(C, {&Dev, 1}, Past).back().Settled;
  return Best * Margin < OnHost ? std::optional(Best) : std::nullopt;
}

double PlacementPolicy::shareSavedByHeap(const Call &C,
                                         std::vector<DeviceModel> Devices,
                                         Reuses Past,
                                         const Placement &Taken) const {
  const double Before = price(C, Devices, Past, Taken).Settled;
  if (familyOf(C.Kind).solver())
    adaptToSolver(C, Devices);
  for (Reuse &Each : Past)
    if (Each.Pages == Pinning::Pageable)
      Each.Pages = Pinning::Pinned;
  const Option Best = options(C, Devices, Past).back();
  return Best.Where.Via.direct().any()
             ? std::max(1 - Best.Settled / Before, 0.0)
             : 0;
}

void PlacementPolicy::settle(const Call &C, const Decision &Made,
                             std::optional<double> Seconds) {
  if (!Learns)
    Seconds.reset();
  if (Seconds && Made.Why)
    OfHost.learn(C, 0, *Seconds, Made.Predicted, /*MayBeWarmingUp=*/false);
  else if (Seconds && Made.Investment == 0)
    OfDevice.learn(C, variantOf(Made.Where), *Seconds, Made.Predicted,
                   /*MayBeWarmingUp=*/true);
  if (!Made.Why)
    Gained = Gained + hostSeconds(C, Host) * OfHost.find(C).Value -
             Seconds.value_or(Made.Predicted) - Made.Investment;
  double Lost = Made.IsBest || Made.Investment > 0
                    ? 0
                    : Seconds.value_or(Made.Predicted) - Made.Attainable;
  if (Lost > 0 || Made.Investment > 0)
    Regret = std::max(Regret + std::max(Lost, 0.0) - Made.Investment, 0.0);
}
