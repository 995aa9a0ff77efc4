//===- Forecast.cpp - Planning a link from its inputs alone ---------------===//
//
// A plan depends on which routines the plain output would import, and on which
// libraries it would load. Both follow from the inputs' symbols, unless an
// option or an ambiguity leaves room for the linkers to differ. Then the output
// is linked once, with its thunks.
//
// A thunk too many could not be seen in the result, so the forecast counts only
// on what is certain. A thunk too few is seen, as a routine that is still
// imported, and the link is then made in the ordinary way. Either way gives the
// same bytes.
//
//===----------------------------------------------------------------------===//

#include "Link/Forecast.h"

#include "Duplicates/Names.h"
#include "Inputs/Resolution.h"
#include "Link/Check.h"

#include "llvm/Support/Path.h"

using namespace accel;

/// To search so many libraries, or so large ones, for a BLAS delays the linker
/// by a millisecond or two.
constexpr size_t MaxLibrariesToSearch = 64, MaxBytesToSearch = 64 << 20;

static bool namesBlas(const Module &M) {
  return llvm::any_of(M.DynamicSymbols,
                      [](const Symbol &S) { return isCaughtName(S.Name); });
}

bool accel::isWorthForecasting(
    const LinkLine &Line, llvm::function_ref<const Inputs &()> FindInputs) {
  size_t Libraries = 0;
  for (const LinkLine::Input &Input : Line.Inputs) {
    if (Input.Name.ends_with(".o"))
      continue;
    if (isNamedLikeBlas(llvm::sys::path::filename(Input.Name)))
      return true;
    ++Libraries;
  }
  return Libraries <= MaxLibrariesToSearch &&
         FindInputs().sharedBytes() <= MaxBytesToSearch;
}

/// Whether the thunk for \p Name could hide that the plain link fails, or that
/// it needs one more library. GNU ld keeps an --as-needed library for the sake
/// of another that uses it without needing it.
static bool isSettled(const std::string &Name, const Resolution &Symbols,
                      const Closure &Plain, const Inputs &In) {
  const Module *First = nullptr;
  for (const InputFile &File : In.files())
    if (const Module *M =
            File.Kind == InputFile::SharedLibrary ? In.read(File) : nullptr;
        M && M->findExport(Name)) {
      if (llvm::is_contained(Symbols.Needed, &File))
        return true;
      First = M;
      break;
    }
  if (Symbols.Doubtful.contains(Name))
    return false;
  const Module *Host = First ? First : Plain.findExporter(Name);
  return llvm::all_of(Plain.libraries(), [&](const Module &User) {
    const Symbol *Use = User.findImport(Name);
    return !Use || Use->IsDefined ||
           llvm::is_contained(User.Needed, Host->name());
  });
}

std::optional<Forecast> accel::forecastLink(const LinkLine &Line, Inputs &In,
                                            bool SmallGemm) {
  // Most links have no BLAS, and end here.
  if (llvm::none_of(In.loadLibraries().libraries(), namesBlas))
    return std::nullopt;
  const std::optional<Resolution> Symbols = resolveSymbols(Line, In);
  if (!Symbols)
    return std::nullopt;
  Closure Plain = In.loadLibraries(Symbols->Needed);
  Plain.Modules.front().DynamicSymbols = Symbols->Imports;
  Plain.Modules.front().Hooked = Symbols->Hooked;
  Forecast Result{Plain.root(), {}};
  Result.Plan = planLink(Line, In, Plain, {}, SmallGemm);
  if (Result.Plan.Thunks.empty() || !Result.Plan.Misses.empty())
    return std::nullopt;
  for (const PlannedThunk &T : Result.Plan.Thunks)
    if (T.How == Method::Interpose && !isSettled(T.Symbol, *Symbols, Plain, In))
      return std::nullopt;
  return Result;
}

static bool areSame(const LinkPlan &X, const LinkPlan &Y) {
  auto Rest = [](const PlannedThunk &T) {
    return std::tuple(T.Version, T.HasHooks);
  };
  return X.record().serialize() == Y.record().serialize() &&
         X.KeptLibraries == Y.KeptLibraries &&
         X.needsLibdl() == Y.needsLibdl() &&
         std::ranges::equal(X.Thunks, Y.Thunks, {}, Rest, Rest);
}

/// What \p M needs beyond the compiler's libraries, in order. Linkers differ on
/// whether they record the directory of one that has no soname.
static std::vector<StringRef> ownLibrariesOf(const Module &M) {
  std::vector<StringRef> Names;
  for (StringRef Name : M.Needed)
    if (!isRuntimeLibrary(Name))
      Names.push_back(llvm::sys::path::filename(Name));
  return Names;
}

std::optional<Closure> accel::confirm(const Forecast &Foreseen,
                                      const Module &Linked,
                                      const LinkLine &Line, const Inputs &In,
                                      bool SmallGemm) {
  if (ownLibrariesOf(Linked) != ownLibrariesOf(Foreseen.Output))
    return std::nullopt;
  // The plain output would have imports in place of the thunks.
  Module Plain = Linked;
  Plain.Note.reset();
  llvm::erase_if(Plain.StaticSymbols,
                 [&](const Symbol &S) { return isCaughtName(S.Name); });
  llvm::erase_if(Plain.DynamicSymbols, [&](const Symbol &S) {
    return isCaughtName(S.Name) &&
           (S.IsDefined || Foreseen.Output.findImport(S.Name));
  });
  llvm::append_range(Plain.DynamicSymbols, Foreseen.Output.DynamicSymbols);

  Closure Modules = In.closureOf(std::move(Plain));
  if (!areSame(Foreseen.Plan, planLink(Line, In, Modules, {}, SmallGemm)) ||
      errorToBool(checkOutput(Foreseen.Plan, Modules.root(), Linked)))
    return std::nullopt;
  return Modules;
}
