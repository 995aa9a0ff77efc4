//===- DevicePlan.h - A call as uploads, kernels and commits --------------===//
//
// A plan is a value, which is made without touching a device's queues or an
// operand. Pipeline carries it out.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_PLAN_DEVICEPLAN_H
#define ACCEL_PLAN_DEVICEPLAN_H

#include "Device/Device.h"
#include "Plan/Route.h"

#include <functional>

namespace accel {

/// No transfer is larger. Its fixed cost is then 2% on PCIe 5.
inline constexpr int64_t MaxTransferBytes = 16 << 20;

/// No plan has more steps. Only an absurdly small memory cap gets near.
inline constexpr size_t MaxPlanSteps = 1 << 20;

/// A block of an operand, which fits in one slot of pinned memory.
struct Transfer {
  Operand Op;
  Type Element;
  Rect Area;
  View OnDevice;
  /// The stride in the slot. If it is the device's, one plain copy serves.
  int64_t StagingLd;

  int64_t stagedBytes() const {
    return (StagingLd * (Area.Columns.size() - 1) + Area.Rows.size()) *
           sizeOf(Element);
  }

  /// The copy from or to the slot at \p Staged.
  Copy copy(std::byte *Staged) const;
  /// The copy from or to the block's own place in the pinned matrix \p X.
  Copy copy(const MatrixRef &X) const;

  /// Just \p Rows of it.
  Transfer band(Range Rows) const;
  /// Its rows that lie wholly within the referenced part of \p Form, and the
  /// rest, which meet the diagonal. Either may be empty.
  std::pair<Transfer, Transfer> splitAtDiagonal(Shape Form) const;
};

/// An upload or a kernel. A kernel follows every upload listed before it.
struct Step {
  /// Without this, the step is the plan's next kernel.
  std::optional<Transfer> Upload;
  /// An upload into memory that is reused waits until this many kernels have
  /// run.
  size_t AfterKernels = 0;
  /// The step waits until this many commits have been made.
  size_t AfterCommits = 0;
};

/// A download that is handed over whole or not at all: to the caller if it is a
/// tile, and to staging if it is part of a solver's result. Commits are made in
/// order. The waits are those of a Step.
struct Commit : Transfer {
  size_t AfterKernels;
  size_t AfterCommits = 0;
};

struct DevicePlan {
  std::vector<Step> Steps;
  std::vector<Kernel> Kernels;
  std::vector<Commit> Commits;
  int64_t ArenaBytes = 0;
  /// The size of the largest transfer.
  int64_t SlotBytes = 0;
  Route Via{};
  /// The caller's matrices, for the transfers that are direct.
  PerMatrix<MatrixRef> Pinned{};

  /// Has the plan for \p C take \p Chosen.
  void follow(const Route &Chosen, const Call &C);
};

/// Where a matrix is on the device.
struct Home {
  enum { Arena, Cached, InPlace } Kind = Arena;
  /// All of the matrix, if it is outside the arena.
  View At;
};

struct Layout {
  PerMatrix<Home> Homes{};
  /// Set if the plan is for just these columns of a triangular output.
  std::optional<Range> Columns;
  Route Via{};

  bool hasHomes() const {
    return std::ranges::any_of(Homes,
                               [](Home H) { return H.Kind != Home::Arena; });
  }
};

/// The device that a plan is for.
struct PlanTarget {
  const Profile &Rates;
  /// The largest arena that the plan may ask for.
  int64_t MemoryBytes = INT64_MAX;
  Layout Where{};
  /// As Device::workspaceFor.
  std::function<std::optional<size_t>(const Kernel &)> WorkspaceFor{};
};

} // namespace accel

#endif // ACCEL_PLAN_DEVICEPLAN_H
