//===- PolicyTest.cpp - Host or device, on the simulator's clock ----------===//

#include "Simulator/Scenario.h"

#include <gtest/gtest.h>

using namespace accel;
using namespace accel::sim;

static Operation dgemm(int64_t M, int64_t N, int64_t K) {
  return {.M = M, .N = N, .K = K};
}

constexpr MatrixSet OnlyA(1 << OpA), BothInputs(1 << OpA | 1 << OpB);

static const Operation Skinny{
    .TransA = Trans::Transpose, .M = 32, .N = 2400, .K = 93536};

/// Where a first call goes, on a card that has been started.
static FallbackReason firstChoice(const Operation &Op, CardRates Card = H100,
                                  int Cores = 16, int Sharers = 1,
                                  int64_t Memory = INT64_MAX) {
  Options Opts;
  PlacementPolicy Model(Opts, assumedHost(Cores), /*Learns=*/false);
  DeviceModel One{asSeenBy(simulatedProfile(8e9, Card), Cores, Sharers),
                  Memory};
  return Model.decide(callOf(Op), {One}, {}).Why;
}

TEST(Policy, CopiesCount) {
  EXPECT_EQ(firstChoice(dgemm(4096, 4096, 4096)), std::nullopt);
  EXPECT_EQ(firstChoice(dgemm(160, 160, 160)), Reason::NotFaster);
  // As many flops as 1900 cubed, but 1.8 GB to move.
  EXPECT_EQ(firstChoice(Skinny), Reason::NotFaster);
  EXPECT_EQ(firstChoice(dgemm(1900, 1900, 1900)), std::nullopt);
}

TEST(Policy, SlowDoublesScarceMemoryAndOtherRanksCount) {
  const CardRates &Consumer = Cards[2];
  Operation Large = dgemm(4096, 4096, 4096);
  EXPECT_EQ(firstChoice(Large, Consumer, 32), Reason::NotFaster);
  EXPECT_EQ(firstChoice(Large, H100, 16, 1, 256 << 10), Reason::NotFaster);
  EXPECT_EQ(firstChoice(Large, Consumer, 1, 1), std::nullopt);
  EXPECT_EQ(firstChoice(Large, Consumer, 1, 32), Reason::NotFaster);
  Large.Element = Type::S;
  EXPECT_EQ(firstChoice(Large, Consumer, 32), std::nullopt);
}

TEST(Policy, EmulationCountsForLargeProducts) {
  Options Opts;
  PlacementPolicy Model(Opts, assumedHost(32), /*Learns=*/false);
  DeviceModel One{asSeenBy(simulatedProfile(8e9, Cards[2]), 32, 1)};
  const Call Large = callOf(dgemm(8192, 8192, 8192));
  EXPECT_EQ(Model.decide(Large, {One}, {}).Why, Reason::NotFaster);
  One.Rates.EmulatedFlops = 10e12;
  EXPECT_EQ(Model.decide(Large, {One}, {}).Why, std::nullopt);
  EXPECT_EQ(Model.decide(callOf(dgemm(8192, 8192, 512)), {One}, {}).Why,
            Reason::NotFaster);
}

TEST(Policy, StartUpIsPaidOnceItHasBeenForgone) {
  Process Own({H100, 16, 1});
  Own.pose(dgemm(2048, 2048, 2048));
  double OnHost = 0;
  while (Own.StartUps == 0) {
    double Took = Own.call();
    OnHost += Own.Why ? Took : 0;
    ASSERT_LT(OnHost, 1.5 * StartUpSeconds);
  }
  EXPECT_GT(OnHost, 0.9 * StartUpSeconds);

  Process Huge({H100, 16, 1}, {});
  Huge.pose(dgemm(16384, 16384, 16384));
  Huge.call();
  EXPECT_EQ(Huge.Why, std::nullopt);
}

TEST(Policy, ASkinnyProductPaysOnlyIfItsInputsStay) {
  for (bool IsFixed : {false, true}) {
    Process Own({H100, 16, 1}, {});
    Own.pose(dgemm(16384, 16384, 16384));
    Own.call();
    Own.pose(Skinny, IsFixed ? BothInputs : MatrixSet());
    Own.call();
    EXPECT_EQ(Own.Why, Reason::NotFaster);
    for (int I = 0; I < 20; ++I)
      Own.call();
    EXPECT_EQ(Own.Why.has_value(), !IsFixed);
    EXPECT_EQ(Own.Kept[OpB], IsFixed);
  }
}

TEST(Policy, LearnsThatTheDeviceIsSlowerThanItLooks) {
  Node Slow{H100, 16, 1};
  Slow.PackRate = 1e9;
  Process Own(Slow, {});
  Own.pose(dgemm(16384, 16384, 16384));
  Own.call();
  Own.pose(dgemm(2048, 2048, 2048));
  int OnDevice = 0;
  for (int I = 0; I < 200; ++I) {
    Own.call();
    OnDevice += !Own.Why;
  }
  EXPECT_GE(OnDevice, 1);
  EXPECT_LE(OnDevice, 6);
}

TEST(Policy, IsNearTheBetterSideOverASweep) {
  for (const CardRates &Card : Cards) {
    for (const Node &On : {Node{Card, 16, 1}, Node{Card, 1, 32}}) {
      SweepResult R = sweep(On, OnlyA);
      EXPECT_LT(R.Auto, 1.05 * std::min(R.Host, R.Device))
          << Card.Key << On.Cores;
      EXPECT_LT(R.WorstRatio, 1.1) << Card.Key << On.Cores;
    }
  }
}

TEST(Policy, SharesFollowSpeedAndResidency) {
  std::array<DeviceModel, 2> Two{
      DeviceModel{simulatedProfile(INFINITY, H100)},
      DeviceModel{simulatedProfile(INFINITY, Cards[1])}};
  Call Op = callOf(dgemm(32768, 32768, 32768));
  Placement Where{{Partition{0, {}}, Partition{1, {}}}, 2, OnlyA};
  ASSERT_TRUE(divide(Op, Two, {}, Where));
  int64_t Faster = Where.Partitions[0].Part.size();
  EXPECT_NEAR(double(Faster) / 32768, 55 / (55 + 17.5), 0.03);
  EXPECT_EQ(Where.Partitions[1].Part, (Range{Faster, 32768}));

  ASSERT_TRUE(divide(Op, Two, {Reuse{1, 1, 2}}, Where));
  EXPECT_LT(Where.Partitions[0].Part.size(), Faster);
  EXPECT_FALSE(divide(callOf(dgemm(200, 200, 200)), Two, {}, Where));
}

TEST(Policy, FourCardsScale) {
  auto Seconds = [](int Count) {
    Options Opts;
    Opts.Offload = OffloadMode::Always;
    PlacementPolicy Model(Opts, assumedHost(16), true);
    const Call Op = callOf(dgemm(32768, 32768, 32768));
    Job Work(Op,
             Model
                 .decide(Op,
                         std::vector<DeviceModel>(Count, {simulatedProfile()}),
                         {})
                 .Where);
    for (Subproblem &P : Work.Parts)
      P.Plan = planOf(P.C, simulatedProfile());
    return replay(Work, H100, INFINITY);
  };
  EXPECT_GT(Seconds(1) / Seconds(4), 3.4);
}

TEST(Policy, PredictionFollowsTheReplay) {
  DeviceModel One{simulatedProfile(80e9)};
  for (int64_t N : {256, 1024, 4096, 16384}) {
    Operation Op = dgemm(N, N, N);
    double Predicted = deviceSeconds(callOf(Op), {&One, 1},
                                     {{Partition{0, {0, N}}}, 1}, {}, false);
    double Ratio = Predicted / Replay::seconds(planOf(Op, One.Rates), 80e9);
    EXPECT_GT(Ratio, 0.8) << N;
    EXPECT_LT(Ratio, 2.0) << N;
  }
}

static Operation solver(Family Kind, int64_t N, int64_t Sides = 1) {
  return {.Kind = Kind,
          .M = N,
          .N = N,
          .K = Sides,
          .Eigen = {.WantsVectors = true}};
}

TEST(Policy, ASolverPaysForItsLibraryToo) {
  Process Own({H100, 4, 1});
  Own.pose(solver(Family::Getrf, 200));
  Own.call();
  EXPECT_EQ(Own.Why, Reason::NotFaster);

  Own.pose(solver(Family::Getrf, 3000));
  double OnHost = 0;
  while (Own.StartUps == 0) {
    double Took = Own.call();
    OnHost += Own.Why ? Took : 0;
    ASSERT_LT(OnHost, 2 * (StartUpSeconds + SolverStartUpSeconds));
  }
  EXPECT_GT(OnHost, 0.9 * (StartUpSeconds + SolverStartUpSeconds));
  EXPECT_EQ(Own.StartUps, Process::StartUp + Process::SolverStartUp);
  EXPECT_EQ(Own.Kept, OnlyA);
}

TEST(Policy, ASolverMustFitWhole) {
  Process Own({H100, 4, 1});
  Own.pose(solver(Family::Syevd, 24000));
  Own.call();
  EXPECT_EQ(Own.Why, Reason::TooLarge);
  Own.pose(solver(Family::Syevd, 12000));
  Own.call();
  EXPECT_EQ(Own.Why, std::nullopt);
  EXPECT_TRUE(Own.Kept.none());

  // With its workspace, LU needs twice the matrix, and Cholesky's method does
  // not.
  Options Opts;
  Opts.DeviceMemory = {3e9, false};
  for (Family Kind : {Family::Potrf, Family::Getrf}) {
    Process Capped({H100, 4, 1}, Opts);
    Capped.pose(solver(Kind, 16000));
    Capped.call();
    EXPECT_EQ(Capped.Why, Kind == Family::Getrf
                              ? FallbackReason(Reason::TooLarge)
                              : std::nullopt);
  }
}

TEST(Policy, AThinSolveStaysOnTheHost) {
  Process Own({H100, 4, 1});
  for (int64_t Sides : {16000, 1}) {
    Own.pose(solver(Family::Getrs, 16000, Sides), OnlyA);
    Own.call();
    EXPECT_EQ(Own.Why,
              Sides == 1 ? FallbackReason(Reason::NotFaster) : std::nullopt);
  }
}

TEST(Policy, RanksAgreeWhateverTheirCoresAndPast) {
  for (int Cores : {1, 64}) {
    Process Own({H100, Cores, 1}, {}, /*IsRank=*/true);
    for (int64_t N : {2000, 3000, 2000}) {
      Own.pose(solver(Family::Syevd, N));
      Own.call();
      EXPECT_EQ(Own.Why,
                N == 2000 ? FallbackReason(Reason::SameSide) : std::nullopt)
          << Cores;
    }
  }
}
