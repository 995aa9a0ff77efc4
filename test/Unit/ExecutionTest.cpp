//===- ExecutionTest.cpp - Leases of contexts, and the pipeline's waits ---===//

#include "Execution/PooledDevice.h"
#include "Simulator/Scenario.h"

#include <future>
#include <gtest/gtest.h>

using namespace accel;

namespace {

struct Leases : testing::Test {
  using enum PooledDevice::Need;

  Leases() {
    Opened = 0;
    MaxOpened = INT32_MAX;
  }

  PooledDevice &device() {
    if (!Only)
      Only.emplace(DeviceInfo{.Api = &Api, .Name = "", .Rates = {}}, Profile(),
                   INT32_MAX, false, false);
    return *Only;
  }

  /// The context that a new thread gets, which it gives back at once.
  DeviceContext *onAnotherThread(PooledDevice::Need Wanted, bool MayWait) {
    return std::async(std::launch::async,
                      [&] { return device().lease(Wanted, MayWait).Own; })
        .get();
  }

  /// How many times a thread that will not wait is turned away, up to 100.
  int refusals(PooledDevice::Need Wanted) {
    int Count = 0;
    while (Count < 100 && !onAnotherThread(Wanted, false))
      ++Count;
    return Count;
  }

  static std::unique_ptr<Device> open(const DeviceInfo &) {
    if (++Opened > MaxOpened)
      throw DeviceError{Reason::NoMemory};
    return std::make_unique<sim::IdleDevice>();
  }

  static inline int Opened, MaxOpened;
  Backend Api{.Key = "",
              .Name = "",
              .BlasName = "",
              .Headers = "",
              .Monitor = "",
              .Open = open};
  std::optional<PooledDevice> Only;
};

} // namespace

TEST_F(Leases, ThreadsThatTakeTurnsShareOneContext) {
  EXPECT_FALSE(device().isStarted());
  EXPECT_TRUE(device().lease(AnyContext, false).IsNew);
  DeviceContext *First = device().lease(AnyContext, false).Own;
  EXPECT_EQ(onAnotherThread(AnyContext, true), First);
  EXPECT_EQ(Opened, 1);
}

TEST_F(Leases, AThreadThatMustOffloadGetsAContextOfItsOwn) {
  const PooledDevice::Lease Held = device().lease(AnyContext, true);
  DeviceContext *Other = onAnotherThread(AnyContext, true);
  EXPECT_NE(Other, nullptr);
  EXPECT_NE(Other, Held.Own);
}

TEST_F(Leases, OtherwiseOnlyRepeatedClashesStartOne) {
  const PooledDevice::Lease Held = device().lease(AnyContext, true);
  EXPECT_EQ(refusals(StartedContext), 100);
  EXPECT_EQ(refusals(AnyContext), 8);
  EXPECT_EQ(refusals(StartedContext), 0);
}

TEST_F(Leases, ABackendThatCompilesKernelsHasOneContext) {
  Api.CompilesKernels = true;
  const PooledDevice::Lease Held = device().lease(AnyContext, true);
  EXPECT_EQ(refusals(AnyContext), 100);
}

TEST_F(Leases, AContextThatLacksMemoryIsTriedOnlyOnce) {
  MaxOpened = 1;
  const PooledDevice::Lease Held = device().lease(AnyContext, true);
  EXPECT_EQ(refusals(AnyContext), 100);
  EXPECT_EQ(Opened, 2);
}

TEST_F(Leases, AFirstContextThatLacksMemoryIsAnError) {
  MaxOpened = 0;
  EXPECT_THROW(device().lease(AnyContext, true), DeviceError);
  MaxOpened = INT32_MAX;
  EXPECT_NE(onAnotherThread(AnyContext, false), nullptr);
}

TEST_F(Leases, HoldingAllContextsKeepsOtherThreadsOut) {
  {
    const PooledDevice::Lease Alone = device().lease(AllContexts, true);
    EXPECT_EQ(refusals(AnyContext), 100);
  }
  const PooledDevice::Lease Held = device().lease(AnyContext, true);
  EXPECT_EQ(onAnotherThread(AllContexts, false), nullptr);
}

// Otherwise the next solve would be priced as if it had nothing to upload.
TEST(DeviceContext, AFactorThatCannotBeCachedIsNotSaidToBeKept) {
  struct Full : sim::IdleDevice {
    std::optional<Buffer> allocate(size_t) override { return std::nullopt; }
    std::optional<size_t> workspaceFor(const Kernel &) override { return 0; }
    std::byte *resizePinned(size_t) override { return &Pinned; }
    std::byte Pinned{};
  };
  std::vector<double> Matrix(100 * 100);
  Call C = callOf({.Kind = Family::Potrf, .N = 100});
  C[OpA].Data = reinterpret_cast<std::byte *>(Matrix.data());
  C[OpA].Ld = 100;
  const DeviceInfo About{.Name = "", .Rates = {}};
  Migrator Pages(About, false);
  MemoryPool Pool{INT32_MAX, false};
  DeviceContext Context(std::make_unique<Full>(), Pool, About.Rates);
  Workers Threads(processAffinity(), 1);
  const StagedResult Staged(C, {}, false, 1, Threads);
  Subproblem P{0, C, MatrixSet().set(OpA)};
  EXPECT_EQ(Context.prepare(P, &Staged, Pages, true), DeviceContext::Ready);
  EXPECT_TRUE(P.Keeps.none());
}

// Only the first upload into a reused buffer carries the wait for its reader.
TEST(Pipeline, AStepThatUploadsNothingStillWaits) {
  struct Log : sim::IdleDevice, Stager {
    void upload(const Copy &) override { Text += "upload "; }
    void run(const Kernel &) override { Text += "kernel "; }
    void waitFor(Queue Q, Event) override {
      Text += Q == Queue::Upload ? "wait " : "";
    }
    std::span<const Transfer> pack(const Transfer &T, std::byte *) override {
      return {&T, T.Op == OpA ? 0U : 1U};
    }
    void unpack(const Transfer &, const std::byte *) override {}
    std::string Text;
  } Both;
  auto Of = [](Operand Op) {
    return Transfer{Op, Type::D, {{0, 1}, {0, 1}}, {0, 1}, 1};
  };
  const DevicePlan Plan{{{}, {Of(OpA), /*AfterKernels=*/1}, {Of(OpB)}, {}},
                        {Kernel(), Kernel()},
                        {{Of(OpC), /*AfterKernels=*/2}}};
  std::array<std::byte, 8 * Pipeline::Slots> Pinned{};
  Pipeline(Both, Both, Plan, Pinned.data(), 8).run();
  EXPECT_EQ(Both.Text, "kernel wait upload kernel ");
}
