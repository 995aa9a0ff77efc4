//===- Plan.h - What the second link is to do -----------------------------===//

#ifndef ACCEL_LINK_PLAN_H
#define ACCEL_LINK_PLAN_H

#include "Duplicates/Repair/Visibility.h"
#include "Inputs/Inputs.h"
#include "Link/Heap.h"
#include "Link/Record.h"
#include "Scalapack/Panel.h"

namespace accel {

struct PlannedThunk : Caught {
  /// The version of the host's symbol that the plain link chose.
  std::string Version;
  uint8_t Visibility = llvm::ELF::STV_DEFAULT;
  /// For Method::Rename.
  Definition Source;
  /// Whether the output has call sites that the pass has rewritten.
  bool HasHooks = false;
  /// Whether those may call the thunk's host without passing through the thunk.
  bool LendsHost = true;
};

struct LinkPlan {
  std::vector<PlannedThunk> Thunks;
  /// The calls of the output itself that cannot be caught.
  std::vector<Missed> Misses;
  /// Shared inputs that the output needs, but that --as-needed would drop once
  /// thunks, or the heap, define the names that they supply.
  /// Each has its place on the line, and its spelling.
  std::vector<std::pair<size_t, Strings>> KeptLibraries;
  /// Before glibc 2.34, dlopen is not in libc.
  bool LibcHasDlopen = true;
  std::optional<PanelPlan> Panel;
  std::optional<HeapPlan> Heap;
  Visibilities Restricted;
  /// What is done about duplicates, in words.
  Strings Repairs;

  bool changesOutput() const {
    return !Thunks.empty() || Panel || Heap || !Restricted.empty();
  }
  bool needsLibdl() const {
    return !LibcHasDlopen && (!Thunks.empty() || Heap);
  }
  Record record() const;
};

/// The BLAS symbols that the output defines, and the input that each came from.
using StaticRoutines = std::map<std::string, Definition>;

/// Selects the symbols that planning and explaining look at.
bool mattersToLink(StringRef Name);

/// Plans from the plain link's result. It has no side effects.
LinkPlan planLink(const LinkLine &Line, const Inputs &In, const Closure &Plain,
                  const StaticRoutines &Static, bool SmallGemm,
                  std::optional<HeapPlan> Heap = std::nullopt);

} // namespace accel

#endif // ACCEL_LINK_PLAN_H
