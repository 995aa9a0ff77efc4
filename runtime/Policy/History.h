//===- History.h - Guessing which operands will be used again -------------===//

#ifndef ACCEL_POLICY_HISTORY_H
#define ACCEL_POLICY_HISTORY_H

#include "Model/Call.h"

#include <mutex>
#include <vector>

namespace accel {

/// Whether a device can transfer an operand directly. That is so for Pinned,
/// and would be for the two before it once they were registered: for one call,
/// or for as long as the pinned heap has the block.
enum class Pinning : uint8_t { Unsuited, Pageable, InHeap, Pinned };

/// What is known about one operand of a call, mostly from the past.
struct Reuse {
  /// The share of it that has been in a call before, and the share that also
  /// still has the same values.
  double Seen = 0;
  double Unchanged = 0;
  /// The devices that were to keep it, one bit each.
  uint32_t KeptOn = 0;
  /// Whether the last result here became an input, untouched.
  bool FeedsLater = false;
  /// Whether the compiler vouches for it, so that a hit needs no fingerprint.
  bool IsProved = false;
  Pinning Pages = Pinning::Unsuited;
  /// What it would take to pin it.
  float BytesToRegister = 0;
};

using Reuses = PerMatrix<Reuse>;

/// A few elements of each operand are remembered, wherever the call ran. They
/// only steer the policy, so a wrong guess costs time and nothing else. Where
/// they are depends on the operand's shape and not its address, so runs repeat.
class History {
public:
  /// Fetches the first \p Bytes of an element, which are at most 8.
  using Reader = uint64_t(const std::byte *At, size_t Bytes);
  static Reader readDirectly;

  explicit History(Reader *Read = readDirectly) : Read(Read) {}

  /// To be called before the call runs.
  Reuses recall(const Call &C);

  /// To be called after it. \p Disappointed marks operands that were expected
  /// on the device and were mostly not there. They are not expected again for a
  /// while, which doubles each time.
  void note(const Call &C, const Reuses &Before,
            const PerMatrix<uint32_t> &KeptOn, MatrixSet Disappointed);

private:
  struct Sample {
    const std::byte *At;
    uint64_t Value;
    /// The bytes that it stands for.
    double Weight;
    uint64_t Serial;
    uint32_t KeptOn;
    uint8_t Strikes, Rest;
    bool IsResult, FeedsLater;
  };

  uint64_t valueAt(const MatrixRef &X, const std::byte *At) const {
    return Read(At, sizeOfReal(X.Element));
  }
  Reuse recall(const MatrixRef &X) const;
  void note(const MatrixRef &X, Sample Like, bool Disappointed);

  Reader *Read;
  /// A thread that finds it taken, as a forked child may for ever, does
  /// without.
  std::mutex Mutex;
  /// In order of address.
  std::vector<Sample> Samples;
  uint64_t Serial = 0;
};

} // namespace accel

#endif // ACCEL_POLICY_HISTORY_H
