//===- PolicyTest.cpp - Host or device ------------------------------------===//

#include "Dispatch/Policy.h"

#include "Simulator/Replay.h"

#include <gtest/gtest.h>

using namespace accel;

static Operation dgemm(int64_t M, int64_t N, int64_t K) {
  return {.M = M, .N = N, .K = K};
}

static Outlook sixteenCores() {
  return {assumedHostRate(Type::D, 16), sim::simulatedProfile(80e9)};
}

TEST(Policy, CopiesCount) {
  EXPECT_EQ(weigh(dgemm(4096, 4096, 4096), sixteenCores()), std::nullopt);
  EXPECT_EQ(weigh(dgemm(160, 160, 160), sixteenCores()), Reason::NotFaster);
  // As many flops as 1900 cubed, but 1.8 GB to move.
  EXPECT_EQ(weigh(dgemm(32, 2400, 93536), sixteenCores()), Reason::NotFaster);
  EXPECT_EQ(weigh(dgemm(1900, 1900, 1900), sixteenCores()), std::nullopt);
}

TEST(Policy, StartUpMustPay) {
  Outlook Known = sixteenCores();
  Known.UnpaidStartUp = StartUpSeconds;
  EXPECT_EQ(weigh(dgemm(4096, 4096, 4096), Known), Reason::StartUp);
  EXPECT_EQ(weigh(dgemm(16384, 16384, 16384), Known), std::nullopt);
  Known.UnpaidStartUp = 0.05;
  EXPECT_EQ(weigh(dgemm(4096, 4096, 4096), Known), std::nullopt);
}

TEST(Policy, SlowDoublePrecisionAndScarceMemoryCount) {
  Outlook Known = sixteenCores();
  Known.Rates.DoubleFlops = 0.5e12;
  EXPECT_EQ(weigh(dgemm(4096, 4096, 4096), Known), Reason::NotFaster);
  Known = sixteenCores();
  Known.DeviceMemory = 256 << 10;
  EXPECT_EQ(weigh(dgemm(4096, 4096, 4096), Known), Reason::NotFaster);
}

TEST(Policy, PredictionFollowsTheReplay) {
  Outlook Known = sixteenCores();
  for (int64_t N : {256, 1024, 4096, 16384}) {
    Operation Op = dgemm(N, N, N);
    TilePlan Plan = planTiles(Op, Known.Rates, INT64_MAX).value_or(TilePlan());
    double Ratio =
        deviceSeconds(Op, Known) / sim::Replay::seconds(Plan, Type::D, 80e9);
    EXPECT_GT(Ratio, 0.8) << N;
    EXPECT_LT(Ratio, 2.0) << N;
  }
}
