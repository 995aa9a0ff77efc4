//===- Check.cpp - Whether the second link did what the plan meant --------===//

#include "Link/Check.h"

#include "Blas/Scalapack.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace accel;

static bool isPartOfGlibc(StringRef Name) {
  return Name.starts_with("libc.so") || Name.starts_with("libdl.so") ||
         Name.starts_with("ld-linux");
}

/// The order matters too: it decides which library's definition is used.
static Error checkLibraries(const Module &Plain, const Module &Linked) {
  Strings Before = Plain.Needed, After = Linked.Needed;
  llvm::erase_if(Before, isPartOfGlibc);
  llvm::erase_if(After, isPartOfGlibc);
  if (Before == After)
    return Error::success();
  return makeError("it would load [" + llvm::join(After, " ") +
                   "] instead of [" + llvm::join(Before, " ") + "]");
}

static std::set<std::string> importedVersions(const Module &M, StringRef Name) {
  std::set<std::string> Versions;
  for (const Symbol &S : M.DynamicSymbols)
    if (S.Name == Name && !S.IsDefined)
      Versions.insert(S.Version);
  return Versions;
}

static Error checkThunk(const PlannedThunk &T, bool IsHidden,
                        const Module &Plain, const Module &Linked) {
  bool ShouldExport =
      T.How == Method::Interpose || (Plain.findExport(T.Symbol) && !IsHidden);
  if (ShouldExport != (Linked.findExport(T.Symbol) != nullptr))
    return makeError(T.Symbol + (ShouldExport ? " would not be exported"
                                              : " would be exported"));
  std::set<std::string> Expected;
  if (T.How == Method::Wrap)
    Expected = importedVersions(Plain, T.Symbol);
  if (importedVersions(Linked, T.Symbol) != Expected)
    return makeError("the linker does not redirect a reference to " + T.Symbol +
                     " that names its version");
  return Error::success();
}

static Error checkRestrictions(const Visibilities &Restricted,
                               const Module &Linked) {
  auto Code = Restricted.empty()
                  ? std::nullopt
                  : llvm::expectedToOptional(Image::open(Linked));
  for (const auto &[Name, Change] : Restricted)
    if (Code && Change.hides() && (*Code)->findExport(Name))
      return makeError("the linker still exports " + Name);
  return Error::success();
}

Error accel::checkOutput(const LinkPlan &Plan, const Module &Plain,
                         const Module &Linked) {
  for (const PlannedThunk &T : Plan.Thunks) {
    if (T.How == Method::Hook)
      continue;
    auto Found = Plan.Restricted.find(T.Symbol);
    bool IsHidden = Found != Plan.Restricted.end() && Found->second.hides();
    if (Error E = checkThunk(T, IsHidden, Plain, Linked))
      return E;
  }
  if (Plan.Panel && Plan.Panel->How == PanelPlan::Interpose &&
      !Linked.findExport(scalapack::PanelFunction))
    return makeError(Twine(scalapack::PanelFunction) +
                     " would not be exported");
  if (Error E = Plan.Heap ? checkHeap(Linked) : Error::success())
    return E;
  if (Error E = checkRestrictions(Plan.Restricted, Linked))
    return E;
  return checkLibraries(Plain, Linked);
}
