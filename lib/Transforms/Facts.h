//===- Facts.h - What is known of a call's arguments ----------------------===//

#ifndef ACCEL_TRANSFORMS_FACTS_H
#define ACCEL_TRANSFORMS_FACTS_H

#include "Transforms/BlasCall.h"

namespace llvm {
class MemorySSA;
class ScalarEvolution;
} // namespace llvm

namespace accel {

/// Looks through the addresses by which Fortran passes everything.
class Facts {
public:
  Facts(llvm::MemorySSA &Memory, llvm::ScalarEvolution &Evolution)
      : Memory(Memory), Evolution(Evolution) {}

  /// The value of a flag or an integer, or null if it is just in memory.
  llvm::Value *valueOf(const BlasCall &Call, Arg Role) const;

  std::optional<int64_t> constantOf(const BlasCall &Call, Arg Role) const;

  /// A transposition as 'N', 'T' or 'C'. Nothing if it is unknown or invalid.
  std::optional<char> transpositionOf(const BlasCall &Call, Arg Role) const;

  /// Whether m * n * k, as a thunk reckons it, is below hooks::SmallVolume.
  bool isSmall(const BlasCall &Call) const;

private:
  llvm::MemorySSA &Memory;
  llvm::ScalarEvolution &Evolution;
};

} // namespace accel

#endif // ACCEL_TRANSFORMS_FACTS_H
