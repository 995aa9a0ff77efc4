//===- Plan.cpp - What the second link is to do ---------------------------===//
//
// One --wrap for every routine would be simpler, and does not work: it misses
// the calls of shared libraries, makes GNU ld fail on them, pulls in unused
// libraries, and collides with the user's own. So each symbol gets the method
// that suits where it is defined, and only a symbol that is used gets one.
//
//===----------------------------------------------------------------------===//

#include "Link/Plan.h"

#include "Blas/Matmul.h"
#include "Blas/Symbol.h"
#include "Link/BlindSpots.h"
#include "Link/Target.h"

#include "llvm/Support/Path.h"

#include <set>

using namespace accel;
using namespace llvm::ELF;

Record LinkPlan::record() const {
  return {{Thunks.begin(), Thunks.end()},
          Misses,
          Repairs,
          Panel ? Panel->Width : 0,
          Heap.has_value()};
}

bool accel::mattersToLink(StringRef Name) {
  // Most names are mangled, and few of those matter.
  if (Name.starts_with('_'))
    return findMatmul(Name) || isEigenKernel(Name) || mattersToHeap(Name);
  return isBlasName(Name) || Name == "dlopen" || mattersToPanel(Name) ||
         mattersToHeap(Name);
}

namespace {

class Planner {
public:
  Planner(const LinkLine &Line, const Closure &Plain)
      : Line(Line), Plain(Plain), Output(Plain.root()) {}

  void planStatic(const std::string &Name, const Definition &Source);
  void planImport(const std::string &Name);
  void planHooks(const std::string &Name);
  LinkPlan finish(const Inputs &In, bool SmallGemm,
                  std::optional<HeapPlan> Heap);

private:
  void planInterpose(const std::string &Name, const Module &Host);
  void planWrap(const std::string &Name, const Symbol &Reference);
  void miss(const std::string &Name, const Twine &Why, const Twine &Remedy) {
    Misses.miss({{Name}, Output.name().str(), Why.str(), Remedy.str()});
  }
  bool isHopeless(const std::string &Name);
  bool wantsKernel(const PlannedThunk &T) const;
  bool isMissed(const std::string &Name) const {
    return llvm::any_of(Misses.Misses, [&](const Missed &M) {
      return llvm::is_contained(M.Symbols, Name);
    });
  }

  const LinkLine &Line;
  const Closure &Plain;
  const Module &Output;
  LinkPlan Plan;
  Record Misses;
};

} // namespace

bool Planner::isHopeless(const std::string &Name) {
  if (Output.Arch.name().empty())
    miss(Name, "accel has no thunks for its architecture",
         "build it for x86-64 or AArch64");
  else if (Output.Kind == Module::StaticExecutable)
    miss(Name, "a static program cannot load a GPU driver",
         "link without -static; the BLAS itself may stay static");
  else if (std::optional<Lack> Missing = lackOfThunks(Output.Arch))
    miss(Name, Missing->What, Missing->Remedy);
  else
    return false;
  return true;
}

void Planner::planStatic(const std::string &Name, const Definition &Source) {
  if (isHopeless(Name))
    return;
  if (!Source.Native && Output.Hooked.count(Name) &&
      !llvm::is_contained(Line.Wrapped, Name))
    return;
  if (!Source.Native)
    return miss(Name, "the BLAS itself is compiled for link-time optimisation",
                "compile the BLAS with -fno-lto");
  if (Source.File->IsViaScript &&
      (!Source.Library || Source.File->Origin->IsWholeArchive))
    return miss(Name,
                "a linker script links " +
                    llvm::sys::path::filename(Source.File->Path) + " whole",
                "name that file on the command line instead");
  // The runtime allocates the result, and its call would not be wrapped.
  if (findMatmul(Name) && llvm::is_contained(Line.Wrapped, "malloc"))
    return miss(Name, "the link has a --wrap for the malloc that it calls",
                "link without that");
  const Symbol *Export = Output.findExport(Name);
  Plan.Thunks.push_back({{Name, Method::Rename, Source.describe()},
                         "",
                         Export ? Export->Visibility : uint8_t(STV_HIDDEN),
                         Source});
  // A library's exported routine may be overridden when it is loaded.
  Plan.Thunks.back().LendsHost = !Export || !Export->IsRelocated;
}

void Planner::planInterpose(const std::string &Name, const Module &Host) {
  // One thunk has one host, so it cannot serve two versions.
  std::set<std::string> Versions;
  for (const Module &M : Plain.Modules)
    for (const Symbol &S : M.DynamicSymbols)
      if (S.Name == Name && !S.IsDefined && !S.Version.empty())
        Versions.insert(S.Version);
  if (Versions.size() > 1)
    return miss(Name, "its modules use several versions of the routine",
                "relink them against one BLAS");
  Plan.Thunks.push_back({{Name, Method::Interpose, Host.name().str()},
                         Versions.empty() ? "" : *Versions.begin(),
                         STV_DEFAULT,
                         {}});
}

void Planner::planWrap(const std::string &Name, const Symbol &Reference) {
  StringRef Elsewhere =
      "link the program that loads it with accel, or use accel run";
  // A thunk would make the address non-null even where there is no BLAS.
  if (Reference.isWeak())
    return miss(Name, "the reference is weak", Elsewhere);
  if (llvm::is_contained(Line.Wrapped, Name))
    return miss(Name, "the link has a --wrap of its own for it", Elsewhere);
  const Module *Host = Plain.findExporter(Name);
  Plan.Thunks.push_back({{Name, Method::Wrap, Host ? Host->name().str() : ""},
                         Reference.Version,
                         STV_HIDDEN,
                         {}});
}

void Planner::planImport(const std::string &Name) {
  const Symbol *Reference = Output.findImport(Name);
  const Module *Host = Plain.findExporter(Name);
  if (Host && Host->findExport(Name)->isData())
    return;
  if (Output.Kind == Module::Library) {
    if (Reference && !isHopeless(Name))
      planWrap(Name, *Reference);
    return;
  }
  // To export a name that the plain program did not have in its global scope
  // would capture plugins that bring their own BLAS.
  if (Host && !isHopeless(Name))
    planInterpose(Name, *Host);
  else if (!Host && !Plain.Missing.empty())
    miss(Name, "the link cannot find " + listSome(Plain.Missing),
         "add its directory with -Wl,-rpath-link,DIR");
}

void Planner::planHooks(const std::string &Name) {
  // The hooks' fallbacks lead to the user's wrapper, and accel's would not.
  if (llvm::is_contained(Line.Wrapped, Name))
    return;
  auto Found = llvm::find_if(
      Plan.Thunks, [&](const PlannedThunk &T) { return T.Symbol == Name; });
  if (Found != Plan.Thunks.end())
    Found->HasHooks = true;
  else if (!isMissed(Name) && !isHopeless(Name))
    Plan.Thunks.push_back({{Name, Method::Hook, "its own code"},
                           "",
                           STV_HIDDEN,
                           {},
                           /*HasHooks=*/true,
                           /*LendsHost=*/false});
}

/// OpenBLAS refers to all four of its own GEMMs, and a kernel is large.
bool Planner::wantsKernel(const PlannedThunk &T) const {
  const std::optional<BlasSymbol> Blas = parseSymbol(T.Symbol);
  return Blas && Blas->routine().Kind == Family::Gemm &&
         (T.How != Method::Interpose ||
          llvm::any_of(Plain.Modules, [&](const Module &M) {
            return M.findImport(T.Symbol) && !M.findExport(T.Symbol);
          }));
}

LinkPlan Planner::finish(const Inputs &In, bool SmallGemm,
                         std::optional<HeapPlan> Heap) {
  for (PlannedThunk &T : Plan.Thunks)
    T.HasKernel = SmallGemm && wantsKernel(T);
  Plan.Heap = std::move(Heap);
  auto SuppliesThunk = [&](const Module &Library) {
    if (Plan.Heap && Plan.Heap->standsBefore(Library))
      return true;
    return llvm::any_of(Plan.Thunks, [&](const PlannedThunk &T) {
      return T.How == Method::Interpose && Library.findExport(T.Symbol);
    });
  };
  // A library is kept ahead of the script that names it, so the script's others
  // are too, for their order's sake.
  const std::vector<const InputFile *> Needed = In.neededBy(Plain);
  llvm::DenseSet<const LinkLine::Input *> Suppliers;
  for (const InputFile *File : Needed)
    if (SuppliesThunk(*In.read(*File)))
      Suppliers.insert(File->Origin);
  for (const InputFile *File : Needed)
    if (Suppliers.contains(File->Origin))
      Plan.KeptLibraries.emplace_back(File->Origin->Args.First,
                                      In.spellingOf(*File, Plain.root()));
  // A libdl that only some library needs is not on the link line.
  Plan.LibcHasDlopen = llvm::any_of(Plain.libraries(), [](const Module &M) {
    return M.name().starts_with("libc.so") && M.findExport("dlopen");
  });
  Plan.Misses = std::move(Misses.Misses);
  return std::move(Plan);
}

LinkPlan accel::planLink(const LinkLine &Line, const Inputs &In,
                         const Closure &Plain, const StaticRoutines &Static,
                         bool SmallGemm, std::optional<HeapPlan> Heap) {
  Planner P(Line, Plain);
  for (const auto &[Name, Source] : Static)
    P.planStatic(Name, Source);

  std::set<std::string> Imported;
  for (const Module &M : Plain.Modules)
    for (const Symbol &S : M.DynamicSymbols)
      if (S.isImported() && isCaughtName(S.Name) && !Static.count(S.Name) &&
          !Plain.root().findExport(S.Name))
        Imported.insert(S.Name);
  for (const std::string &Name : Imported)
    P.planImport(Name);
  for (const std::string &Name : Plain.root().Hooked)
    P.planHooks(Name);
  return P.finish(In, SmallGemm, std::move(Heap));
}
