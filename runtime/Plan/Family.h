//===- Family.h - What a family of routines says about itself -------------===//

#ifndef ACCEL_PLAN_FAMILY_H
#define ACCEL_PLAN_FAMILY_H

#include "Plan/Blocking.h"
#include "Plan/KernelList.h"

namespace accel {

class PlanBuilder;
class SolverFamily;
class TiledFamily;
class Timing;

/// Each family is a constant object, and none of its functions has side
/// effects.
class RoutineFamily {
public:
  /// Completes the sizes of \p C, and declares each of its operands. Returns
  /// false if the reference routine would reject the flags. This runs under the
  /// caller's floating-point modes, so it must raise no flag.
  virtual bool describe(Call &C) const = 0;

  /// Three sizes whose product stands for the work.
  virtual std::array<int64_t, 3> extents(const Operation &Op) const {
    return {Op.M, Op.N, Op.K};
  }

  /// Returns nothing if the call cannot be done in the target's memory.
  virtual std::optional<DevicePlan> plan(const Call &C,
                                         const PlanTarget &On) const = 0;

  /// Exactly one of these is not null.
  virtual const TiledFamily *tiled() const { return nullptr; }
  virtual const SolverFamily *solver() const { return nullptr; }

protected:
  ~RoutineFamily() = default;
};

/// A family whose output is committed to the caller tile by tile. What is left
/// after any commit is the same routine on sub-blocks, so the host can finish
/// the call.
class TiledFamily : public RoutineFamily {
public:
  const TiledFamily *tiled() const final { return this; }
  std::optional<DevicePlan> plan(const Call &C,
                                 const PlanTarget &On) const final;

  /// The same routine on sub-blocks, computing just \p Part of the output.
  Call restrictedTo(const Call &C, Rect Part) const;
  /// Takes from the front of \p Left, which are commits that were never made,
  /// as many as one host call can stand in for, and returns that call.
  Call takeRemainder(const Call &C, std::span<const Commit> &Left) const;

  /// Makes \p C the same computation on the same memory, with every matrix read
  /// as its transpose. This converts between the two layouts, in either
  /// direction.
  virtual void transpose(Call &C) const = 0;

  /// The block of each matrix that \p Part of the output needs.
  virtual PerMatrix<Rect> blocksFor(const Call &C, Rect Part) const = 0;

  struct Cuts {
    /// The sizes that Blocking's M, N and K cut.
    std::array<int64_t, 3> Extents;
    /// Whether M is cut. If not, commits advance in one direction.
    bool CutsM;
    /// Whether several devices divide the output's rows, or else its columns,
    /// and the matrix that each then needs all of.
    bool DividesRows;
    Operand Common;
  };
  virtual Cuts cuts(const Operation &Op) const = 0;

  /// How many of Timing's grains a tile is wide.
  virtual int64_t grainsPerTile() const { return 1; }

  /// Allots buffers for the block sizes of \p Blocks, which cut each extent
  /// into \p Parts.
  virtual void allot(const Call &C, Blocking &Blocks,
                     std::array<double, 3> Parts) const = 0;
  /// Lists the kernels and the commits.
  virtual void schedule(PlanBuilder &Builder, const Call &C,
                        const Blocking &Blocks, const Timing &Times) const = 0;

  /// Whether the routine adds a product to beta times its output, rather than
  /// work on that in place.
  virtual bool accumulates() const { return true; }
  /// Whether the kernels leave alone all of a cached copy but the output.
  virtual bool mayKeepOutput() const { return true; }

  /// For ACCEL_VERIFY: the number to which the rounding error is proportional,
  /// from the Frobenius norms of the matrices before the call and that of the
  /// result.
  virtual double errorScale(const Call &C, const PerMatrix<double> &Norms,
                            double ResultNorm) const;
  /// Whether right results can differ by any amount, and are judged by the
  /// residual of a triangular system.
  virtual bool isSolve() const { return false; }

protected:
  ~TiledFamily() = default;
};

/// What the cost model needs to know of a solver.
struct SolverCost {
  /// As if the elements were real.
  double Flops;
  /// How many kernels the device launches for each column.
  double LaunchesPerColumn;
  /// How often A is read from memory, outside blocked kernels.
  double Passes = 1;
  /// How many times A's size the device needs at the least, with workspace.
  int Copies = 1;
  /// What the device's algorithm needs beyond Flops.
  double ExtraDeviceFlops = 0;
};

/// A family whose result cannot be finished from a part of it, so the caller
/// gets all of it or none. Below, Given is the caller's call with the values
/// that it came with, and Result is the same call on the results.
class SolverFamily : public RoutineFamily {
public:
  const SolverFamily *solver() const final { return this; }
  /// Uploads what is read, runs the kernels, and downloads what is written.
  std::optional<DevicePlan> plan(const Call &C,
                                 const PlanTarget &On) const final;

  /// Lists the kernels.
  virtual void schedule(KernelList &List, const Call &C) const = 0;
  /// If not, the kernels are BLAS's alone, which every backend has.
  virtual bool needsSolverLibrary() const { return true; }
  /// The operand in whose memory the kernels leave \p Op, or nothing if they do
  /// not make it.
  virtual std::optional<Operand> placeOf(Operand Op) const { return Op; }

  virtual SolverCost cost(const Call &C) const = 0;
  virtual bool isWithin(const Call &, const DeviceLimits &) const {
    return true;
  }
  /// Whether A is or becomes a factor that later calls are likely to use.
  virtual bool keepsMatrix() const { return true; }

  /// Whether it is a factorisation, whose factors take just the place of A and
  /// need no finishing. They can then go straight there, behind a backup.
  virtual bool factorsInPlace() const { return false; }
  /// For such a family: whether the result is sure to be finite and accepted,
  /// to judge by all but A of \p Result and by the digest in its place. Row 0
  /// of that has the factors' diagonal. Unless A is a triangle, row 1 has the
  /// squares of its columns' norms. All of the digest is finite.
  virtual bool acceptsDigest(const Call & /*Given*/, const Call & /*Result*/,
                             const MatrixRef & /*Digest*/) const {
    return true;
  }

  /// What two right results may differ in by more than rounding, or null.
  virtual const char *choice() const { return nullptr; }
  virtual bool leavesChoice(const Call &) const { return choice() != nullptr; }

  /// The least lwork, lrwork and liwork that the reference routine accepts.
  virtual std::array<int64_t, 3> leastWorkspace(const Call &) const {
    return {1, 1, 1};
  }
  /// Where the least lwork depends on the host's block sizes: one that is sure
  /// to do. For less, the host is asked.
  virtual int64_t ampleWorkspace(const Call &) const { return 0; }
  /// Whether the reference routine ends with more in work(1) than it answers to
  /// a query: room for a block of columns, as a routine within it would like.
  virtual bool wantsBlockAtEnd() const { return false; }

  /// Looks at the input's values for a reason to leave the call to the host.
  virtual FallbackReason admit(const Call &) const { return std::nullopt; }
  /// The part of an operand that the routine reads. The rest may be anything.
  virtual Shape inputOf(const Call &C, Operand Op) const { return C[Op].Form; }
  /// The inputs' largest element must lie between this and its reciprocal. If
  /// it is infinite, they need only be finite, which is checked while the
  /// device computes.
  virtual double safeMagnitude(Type) const { return INFINITY; }
  /// Narrows \p Result to the \p Found eigenpairs, before it is downloaded.
  virtual FallbackReason narrow(Call &, int64_t /*Found*/) const {
    return std::nullopt;
  }
  /// For KernelList::exchange: sets the tau of \p Result from its values.
  virtual FallbackReason deriveTau(const Call & /*Result*/) const {
    return std::nullopt;
  }
  /// Judges a finite result, whose largest element is about \p Largest.
  virtual FallbackReason accept(const Call & /*Given*/, const Call & /*Result*/,
                                double /*Largest*/) const {
    return std::nullopt;
  }
  /// Does what is left for the host to do with some \p Rows of an accepted A.
  virtual void finishRows(const Call & /*Result*/, Range /*Rows*/) const {}
  /// For ACCEL_VERIFY: asks for all the results that the check needs.
  virtual void widenForCheck(Call &) const {}
  /// For ACCEL_VERIFY: whether the result is right, as far as rounding allows.
  virtual bool hasSmallResidual(const Call &Given,
                                const Call &Result) const = 0;

protected:
  ~SolverFamily() = default;
};

} // namespace accel

#endif // ACCEL_PLAN_FAMILY_H
