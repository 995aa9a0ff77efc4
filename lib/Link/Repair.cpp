//===- Repair.cpp - Mending duplicates within one link --------------------===//
//
// Symbols are made private or local by an object that mentions them with hidden
// or protected visibility, since the strictest mention wins. That is the one
// way that works on all four linkers, and it leaves the user's version script
// alone. mold ignores a script for an executable and mishandles a merged one;
// with gold and mold, --exclude-libs splits shared singletons; and on all but
// GNU ld, -Bsymbolic takes no exceptions.
//
//===----------------------------------------------------------------------===//

#include "Link/Repair.h"

#include "Elf/LtoSymbols.h"
#include "Link/Script.h"
#include "Support/Files.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/Path.h"

using namespace accel;
using namespace llvm::ELF;
using llvm::expectedToOptional;

/// The object \p File, or each member of the archive \p File, with the symbols
/// that \p Keep selects.
static std::vector<Module> objectsOf(const InputFile &File, SymbolFilter Keep) {
  std::vector<Module> Objects;
  auto Add = [&](StringRef Contents) {
    if (auto Object = expectedToOptional(parseModule({Contents, ""}, Keep))) {
      llvm::erase_if(Object->StaticSymbols, [](const Symbol &S) {
        return !S.IsDefined || S.isLocal();
      });
      if (Object->HasGccLto)
        Object->StaticSymbols = ltoDefinitions(Contents, Keep);
      Objects.push_back(std::move(*Object));
    } else {
      Objects.emplace_back().StaticSymbols = ltoDefinitions(Contents, Keep);
    }
  };
  if (File.Kind == InputFile::Object) {
    if (auto Object = expectedToOptional(readFile(File.Path)))
      Add((*Object)->getBuffer());
  } else if (File.Kind == InputFile::StaticLibrary) {
    if (auto Library = expectedToOptional(Archive::open(File.Path)))
      if (auto Members = expectedToOptional((*Library)->findDefiners(Keep)))
        for (const Archive::Member &M : *Members)
          Add(M.Contents);
  }
  return Objects;
}

const llvm::StringMap<Symbol> &Repairer::exports() const {
  if (!Exports) {
    Exports.emplace();
    if (auto Output = expectedToOptional(
            readModule(Line.Output, [](StringRef) { return true; })))
      for (Symbol &S : Output->DynamicSymbols)
        if (S.IsDefined && !S.isLocal())
          (*Exports)[S.Name] = S;
  }
  return *Exports;
}

std::vector<Module> Repairer::exportersIn(const InputFile &File) const {
  return objectsOf(File,
                   [&](StringRef Name) { return exports().contains(Name); });
}

std::vector<const InputFile *> Repairer::sourcesOf(const Conflict &C) const {
  llvm::StringSet<> Left;
  for (const std::string &Name : C.Symbols)
    Left.insert(Name);
  std::vector<const InputFile *> Sources;
  // An object's definition is always the one that is linked.
  for (InputFile::Role Kind : {InputFile::Object, InputFile::StaticLibrary})
    for (const InputFile &File : In.files()) {
      if (File.Kind != Kind)
        continue;
      size_t Before = Left.size();
      for (const Module &Object :
           objectsOf(File, [&](StringRef Name) { return Left.contains(Name); }))
        for (const Symbol &S : Object.StaticSymbols)
          Left.erase(S.Name);
      if (Left.size() < Before)
        Sources.push_back(&File);
    }
  return Sources;
}

/// Whether the user has asked, by name and not by pattern, for an export.
bool Repairer::isExportedByName(StringRef Symbol) const {
  if (!NamedExports) {
    NamedExports.emplace();
    Strings Scripts = Line.DynamicLists;
    for (const LinkLine::FileOption &Script : Line.VersionScripts)
      Scripts.push_back(Script.Path);
    for (const std::string &Path : Scripts)
      if (auto Script = expectedToOptional(readFile(Path)))
        for (const std::string &Name :
             parseScriptExports((*Script)->getBuffer()))
          NamedExports->insert(Name);
    for (const std::string &Name : Line.ExportedSymbols)
      NamedExports->insert(Name);
  }
  return !NamedExports->empty() &&
         (NamedExports->contains(Symbol) ||
          NamedExports->contains(llvm::demangle(Symbol)));
}

/// Another version or configuration of a library may have another ABI. Other
/// options change the size of some functions, but of no variable.
bool Repairer::isInterchangeable(const InputFile &Source,
                                 const Image &Library) const {
  int Agreement = 0;
  for (const Module &Object : objectsOf(
           Source, [&](StringRef Name) { return Library.findExport(Name); }))
    for (const Symbol &S : Object.StaticSymbols) {
      const Image::Entry *Theirs = Library.findExport(S.Name);
      if (!S.isStrong())
        continue;
      bool Differs = S.Size && Theirs->Size != S.Size;
      if (isExportedByName(S.Name) ||
          (Differs && (S.isData() || isBlasName(S.Name))))
        return false;
      Agreement += Differs ? -1 : 1;
    }
  return Agreement > 0;
}

/// Whether the output would find \p Library if it named it itself.
bool Repairer::canLoadDirectly(const Image &Library) const {
  Module Root = Plain.root();
  Root.Needed = {Library.name()};
  Closure Found = loadClosure(std::move(Root), [](StringRef) { return false; });
  return !Found.libraries().empty() &&
         isSameFile(Found.libraries()[0].Path, Library.path());
}

bool Repairer::share(const Conflict &C, ArrayRef<const InputFile *> Sources,
                     LineEdits &Edits) const {
  size_t Earliest = Line.Args.size();
  for (const InputFile *Source : Sources) {
    if (Source->Kind != InputFile::StaticLibrary ||
        Source->Origin->IsWholeArchive ||
        !isInterchangeable(*Source, *C.Second))
      return false;
    Earliest = std::min(Earliest, Source->Origin->Args.First);
  }

  // The libraries in between move too, so that the order of loading stays.
  Strings Hoisted{"-Bdynamic"};
  bool IsDirect = false;
  for (const InputFile *Library : In.neededBy(Plain)) {
    if (!IsDirect && Library->Origin->Args.First > Earliest &&
        !isRuntimeLibrary(llvm::sys::path::filename(Library->Path)))
      llvm::append_range(Hoisted, In.spellingOf(*Library));
    IsDirect |= Library->Path == C.Second->path();
  }
  if (Sources.empty() || (!IsDirect && !canLoadDirectly(*C.Second)))
    return false;
  if (!IsDirect)
    Hoisted.push_back(C.Second->path());
  Edits.insertBefore(Earliest, withMode("--no-as-needed", Hoisted));
  return true;
}

/// Restricts the symbols that the output has from \p Object and that \p Wanted
/// selects, as far as a copy needs them to itself.
void Repairer::restrict(const Module &Object, uint8_t Visibility,
                        Selector Wanted, Visibilities &Result) const {
  for (const Symbol &S : Object.StaticSymbols) {
    const Symbol &Linked = exports().at(S.Name);
    // Otherwise the program has replaced it, and others must still see that.
    bool IsThisDefinition =
        S.isStrong() ? !S.Size || S.Size == Linked.Size : !Linked.isStrong();
    if (IsThisDefinition && belongsToCopy(S.Name, S) && Wanted(Linked))
      Result.try_emplace(S.Name,
                         Restriction{Visibility, Linked.Type == STT_TLS});
  }
}

void Repairer::makePrivate(const InputFile &Source, const Process &Loaded,
                           Visibilities &Result) const {
  // To hide what only the output supplies is a link error with GNU ld and lld,
  // and a run-time error with the others.
  auto OthersNeed = [&](StringRef Name) {
    return Loaded.isImported(Name) &&
           llvm::none_of(Loaded.images(), [&](const auto &M) {
             return !Loaded.isRoot(M.get()) && M->findExport(Name);
           });
  };
  for (const Module &Object : exportersIn(Source))
    restrict(
        Object, STV_HIDDEN,
        [&](const Symbol &S) {
          return !isExportedByName(S.Name) && !OthersNeed(S.Name);
        },
        Result);
}

Strings Repairer::protectBlas(Visibilities &Result) const {
  Strings Archives;
  if (In.definitions().empty())
    return Archives;
  for (const InputFile &File : In.files()) {
    if (File.Kind != InputFile::StaticLibrary)
      continue;
    // Of a project's own archive, only the members that are BLAS count.
    StringRef Name = llvm::sys::path::filename(File.Path);
    bool IsAllBlas =
        llvm::any_of(ArrayRef<StringRef>{"blas", "blis", "lapack", "mkl"},
                     [&](StringRef Word) { return Name.contains(Word); });
    bool HasBlas = llvm::any_of(In.definitions(), [&](const auto &Entry) {
      return llvm::any_of(Entry.second,
                          [&](const Definition &D) { return D.File == &File; });
    });
    if (!IsAllBlas && !HasBlas)
      continue;
    size_t Before = Result.size();
    for (const Module &Object : exportersIn(File))
      if (IsAllBlas || llvm::any_of(Object.StaticSymbols, [](const Symbol &S) {
            return isBlasName(S.Name);
          }))
        restrict(
            Object, STV_PROTECTED, [](const Symbol &) { return true; }, Result);
    if (Result.size() > Before)
      Archives.emplace_back(Name);
  }
  return Archives;
}

void Repairer::protectAllButShared(Visibilities &Result) const {
  for (const InputFile &File : In.files()) {
    std::vector<Module> Objects = exportersIn(File);
    // An executable may copy any other variable, so that has to stay shared.
    bool IsStatefulCopy =
        File.Kind == InputFile::StaticLibrary &&
        llvm::any_of(Objects, std::mem_fn(&Module::HasInitializers));
    for (const Module &Object : Objects)
      restrict(
          Object, STV_PROTECTED,
          [&](const Symbol &S) { return !S.isData() || IsStatefulCopy; },
          Result);
  }
}
