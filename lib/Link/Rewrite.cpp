//===- Rewrite.cpp - The arguments of the second link ---------------------===//

#include "Link/Rewrite.h"

#include "Blas/Scalapack.h"
#include "Elf/Rename.h"
#include "Inputs/Script.h"
#include "Link/Target.h"
#include "Link/ThunkObject.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/Path.h"

using namespace accel;
using llvm::sys::path::filename;

namespace {

class Rewriter {
public:
  Rewriter(const LinkLine &Line, const Inputs &In, const LinkPlan &Plan,
           Scratch &Files)
      : Line(Line), In(In), Plan(Plan), Files(Files) {}
  Expected<RewrittenLine> run(Architecture Arch);

private:
  using ThunkList = std::vector<const PlannedThunk *>;

  Error addThunks(Architecture Arch);
  Error addHeap(Architecture Arch);
  void keepLibraries();
  Error replaceDefinitions();
  Error replaceObject(const InputFile &File, const ThunkList &Thunks);
  Error replaceMembers(const InputFile &File, const ThunkList &Thunks);
  Error extendVersionScript();

  const LinkLine &Line;
  const Inputs &In;
  const LinkPlan &Plan;
  Scratch &Files;
  LineEdits Edits;
  decltype(RewrittenLine::StandIns) StandIns;
};

} // namespace

/// The thunks go first, and in an object: an archive member would not be taken
/// for a weak reference, or for one that only a shared library makes.
Error Rewriter::addThunks(Architecture Arch) {
  if (std::optional<Lack> Missing = lackOfThunks(Arch))
    return makeError(Missing->What + "; " + Missing->Remedy);
  std::string Loader = thunkLibraryFor(Arch);
  Expected<AddedObjects> Objects =
      buildObjects(Plan, Loader, runtimeDirectoryFor(Arch));
  if (!Objects)
    return Objects.takeError();
  Expected<std::string> Path = Files.add("accel-thunks.o", Objects->Thunks);
  if (!Path)
    return Path.takeError();
  Edits.insertBefore(0, {*Path, Loader});
  StandIns.emplace_back(*Path, Loader);

  // Last, so that its references draw nothing out of an archive.
  if (!Plan.Restricted.empty()) {
    if (Error E = Files.add("accel-visibility.o", Objects->Visibility)
                      .moveInto(*Path))
      return E;
    Edits.insertBefore(Line.Args.size(), {*Path});
  }

  Strings Flags;
  for (const PlannedThunk &T : Plan.Thunks) {
    if (T.How == Method::Interpose)
      Flags.push_back("--export-dynamic-symbol=" + T.Symbol);
    else if (T.How == Method::Wrap)
      Flags.push_back("--wrap=" + T.Symbol);
  }
  const std::string PanelFunction = scalapack::PanelFunction;
  if (Plan.Panel && Plan.Panel->How == PanelPlan::Interpose)
    Flags.push_back("--export-dynamic-symbol=" + PanelFunction);
  else if (Plan.Panel && Plan.Panel->How == PanelPlan::Wrap)
    Flags.push_back("--wrap=" + PanelFunction);
  if (Plan.needsLibdl())
    llvm::append_range(Flags, withMode("--as-needed", {"-Bdynamic", "-ldl"}));
  Edits.insertBefore(Line.Args.size(), Flags);
  return Error::success();
}

/// As objects, since --exclude-libs would hide the symbols of an archive.
Error Rewriter::addHeap(Architecture Arch) {
  auto Library = Archive::open(heapLibraryFor(Arch));
  if (!Library)
    return Library.takeError();
  auto Members = (*Library)->members();
  if (!Members)
    return Members.takeError();
  for (const Archive::Member &M : *Members) {
    Expected<std::string> Path =
        Files.add(("accel-heap-" + M.Name).str(), M.Contents);
    if (!Path)
      return Path.takeError();
    Edits.insertBefore(0, {*Path});
    StandIns.emplace_back(*Path, heapLibraryFor(Arch));
  }
  for (const VersionedName &Export : Plan.Heap->Exports)
    Edits.insertBefore(Line.Args.size(),
                       {"--export-dynamic-symbol=" + Export.Name});
  return Error::success();
}

void Rewriter::keepLibraries() {
  for (const auto &[Place, Spelling] : Plan.KeptLibraries)
    Edits.insertBefore(Place, withMode("--no-as-needed", Spelling));
}

static Error renameIn(std::string &Object, const PlannedThunk &T) {
  if (Error E = renameDefinition(Object, T.Symbol, hostNameOf(T.Symbol))
                    .moveInto(Object))
    return llvm::createFileError(T.Host, std::move(E));
  return Error::success();
}

Error Rewriter::replaceObject(const InputFile &File, const ThunkList &Thunks) {
  auto Original = readFile(File.Path);
  if (!Original)
    return Original.takeError();
  std::string Object = (*Original)->getBuffer().str();
  for (const PlannedThunk *T : Thunks)
    if (Error E = renameIn(Object, *T))
      return E;
  Expected<std::string> Path = Files.add(filename(File.Path), Object);
  if (!Path)
    return Path.takeError();
  Edits.replace(File.Origin->Args, {*Path});
  return Error::success();
}

/// The changed members go just before their archive, which then supplies what
/// they need. They go in an archive of the same name, so that --exclude-libs
/// and linker scripts treat them as before.
Error Rewriter::replaceMembers(const InputFile &File, const ThunkList &Thunks) {
  std::map<uint64_t, std::string> Changed;
  std::vector<Archive::Member> Members;
  for (const PlannedThunk *T : Thunks) {
    const Archive::Member &M = T->Source.Member;
    auto [Entry, IsNew] = Changed.try_emplace(M.Offset, M.Contents);
    if (IsNew)
      Members.push_back(M);
    if (Error E = renameIn(Entry->second, *T))
      return E;
  }

  const Archive &Library = *Thunks.front()->Source.Library;
  bool IsWhole = File.Origin->IsWholeArchive;
  if (IsWhole)
    if (Error E = Library.members().moveInto(Members))
      return E;
  for (Archive::Member &M : Members)
    if (auto Found = Changed.find(M.Offset); Found != Changed.end())
      M.Contents = Found->second;
  Expected<std::string> Path =
      Files.add(filename(File.Path), Library.pack(Members));
  if (!Path)
    return Path.takeError();
  if (IsWhole)
    Edits.replace(File.Origin->Args, {*Path});
  else
    Edits.insertBefore(File.Origin->Args.First,
                       withMode("--whole-archive", {*Path}));
  return Error::success();
}

Error Rewriter::replaceDefinitions() {
  llvm::MapVector<const InputFile *, ThunkList> ByFile;
  for (const PlannedThunk &T : Plan.Thunks)
    if (T.How == Method::Rename)
      ByFile[T.Source.File].push_back(&T);
  for (const auto &[File, Thunks] : ByFile)
    if (Error E = File->Kind == InputFile::Object
                      ? replaceObject(*File, Thunks)
                      : replaceMembers(*File, Thunks))
      return E;
  return Error::success();
}

/// A script's "local: *" would silently undo --export-dynamic-symbol.
Error Rewriter::extendVersionScript() {
  std::vector<VersionedName> Exports;
  for (const PlannedThunk &T : Plan.Thunks)
    if (T.How == Method::Interpose)
      Exports.push_back({T.Symbol, T.Version});
  if (Plan.Panel && Plan.Panel->How == PanelPlan::Interpose)
    Exports.push_back({scalapack::PanelFunction, ""});
  if (Plan.Heap)
    llvm::append_range(Exports, Plan.Heap->Exports);
  if (Exports.empty() || Line.VersionScripts.empty())
    return Error::success();

  const ArgRange Args = Line.VersionScripts.front().Args;
  const std::string Name = In.findScript(Line.VersionScripts.front().Path);
  auto Script = readFile(Name);
  if (!Script)
    return Script.takeError();
  Expected<std::string> Path =
      Files.add(filename(Name), addExports((*Script)->getBuffer(), Exports));
  if (!Path)
    return Path.takeError();
  Edits.replace(Args, {"--version-script=" + *Path});
  StandIns.emplace_back(*Path, Name);
  return Error::success();
}

Expected<RewrittenLine> Rewriter::run(Architecture Arch) {
  if (Error E = addThunks(Arch))
    return E;
  if (Error E = Plan.Heap ? addHeap(Arch) : Error::success())
    return E;
  keepLibraries();
  if (Error E = replaceDefinitions())
    return E;
  if (Error E = extendVersionScript())
    return E;
  return RewrittenLine{Edits.applyTo(Line.Args), std::move(StandIns)};
}

Expected<RewrittenLine> accel::rewriteLine(const LinkLine &Line,
                                           const Inputs &In,
                                           const LinkPlan &Plan,
                                           Architecture Arch, Scratch &Files) {
  return Rewriter(Line, In, Plan, Files).run(Arch);
}
