//===- Inspect.cpp - accel inspect ----------------------------------------===//

#include "Link/Inspect.h"

#include "Blas/Symbol.h"
#include "Duplicates/Diagnosis.h"
#include "Elf/Catalog.h"
#include "Link/BlindSpots.h"
#include "Link/Explain.h"
#include "Link/Plan.h"
#include "Support/Files.h"

#include "llvm/Support/FormatVariadic.h"

using namespace accel;
namespace json = llvm::json;

namespace {

/// The routines that a module imports, and that accel does not offload.
struct HostOnly {
  std::string Where;
  Strings Symbols;
};

struct Finding {
  std::string Path;
  bool HasNote;
  Record Calls;
  std::vector<HostOnly> NotOffloaded{};
};

class Inspector {
public:
  /// Adds the file itself, and after that each plugin.
  Error add(StringRef Path);
  void findConflicts();
  Inspection render(InspectFormat Format) const;

private:
  Error addCalls(const Closure &Modules);
  std::string renderText() const;
  std::string renderJson() const;
  std::string renderScripts() const;

  LibraryCache Libraries{mattersToLink};
  /// What the file itself loads, and then what each plugin does.
  std::vector<Closure> Loads;
  std::vector<Finding> Findings;
  std::vector<Diagnosis> Conflicts;
  Strings Missing;
};

} // namespace

/// What a BLAS or LAPACK itself imports is not the program's concern.
static std::vector<HostOnly> findNotOffloaded(const Closure &Modules) {
  std::vector<HostOnly> All;
  for (const Module &M : Modules.Modules) {
    if (&M != &Modules.root() && isBlasLibrary(M.name()))
      continue;
    const auto Code = llvm::expectedToOptional(Image::open(M));
    std::set<std::string> Names;
    for (const Image::RawSymbol &S :
         Code ? (*Code)->rawDynamic() : ArrayRef<Image::RawSymbol>())
      if (const StringRef Name = S.isUndefined() ? (*Code)->nameOf(S) : "";
          findInCatalog(Name) && !parseSymbol(Name))
        Names.emplace(Name);
    if (!Names.empty())
      All.push_back({M.name().str(), {Names.begin(), Names.end()}});
  }
  return All;
}

/// The root, and each library that accel linked.
Error Inspector::addCalls(const Closure &Modules) {
  size_t Root = Findings.size();
  for (const Module &M : Modules.Modules) {
    bool IsListed = llvm::any_of(
        Findings, [&](const Finding &F) { return F.Path == M.Path; });
    if (&M != &Modules.root() && (!M.Note || IsListed))
      continue;
    Findings.push_back({M.Path, M.Note.has_value(), {}});
    if (M.Note)
      if (Error E = Record::parse(*M.Note).moveInto(Findings.back().Calls))
        return makeError("cannot read accel's note in " + M.Path + ": " +
                         toString(std::move(E)));
  }

  // The program's thunks also catch the calls of its plugins.
  Record Calls = Findings[Root].Calls;
  for (const Caught &C : Findings.front().Calls.Catches)
    if (Root != 0 && C.How == Method::Interpose)
      Calls.Catches.push_back(C);
  findBlindSpots(Modules, /*IsBeingLinked=*/false, Calls);
  Findings[Root].Calls.Misses = std::move(Calls.Misses);
  Findings[Root].NotOffloaded = findNotOffloaded(Modules);
  return Error::success();
}

void Inspector::findConflicts() {
  const Process Loaded(Loads);
  for (const Conflict &C : accel::findConflicts(Loaded))
    Conflicts.push_back(diagnose(C));
}

Error Inspector::add(StringRef Path) {
  Expected<Module> Root = readModule(Path, mattersToLink);
  if (!Root)
    return Root.takeError();
  if (Root->Kind == Module::Object)
    return makeError(Path + " is an object file; inspect the program or shared "
                            "library that it is linked into");
  if (!Findings.empty() && Root->Kind != Module::Library)
    return makeError(Path + " is a program, and cannot be a plugin of " +
                     Findings.front().Path + "; inspect it on its own");
  // A plugin gets the libraries that are loaded already.
  LinkSearch Loaded;
  for (const Closure &Earlier : Loads)
    for (const Module &M : Earlier.Modules)
      if (&Earlier == &Loads.front() || !M.Soname.empty())
        Loaded.Libraries.push_back(M.Path);
  const Closure &Modules =
      Loads.emplace_back(loadClosure(std::move(*Root), Libraries, Loaded));
  llvm::append_range(Missing, Modules.Missing);
  return addCalls(Modules);
}

std::string Inspector::renderScripts() const {
  std::string Text;
  for (const Diagnosis &D : Conflicts)
    Text += D.Script.empty()
                ? "# No script helps: " + printable(D.message()) + "\n"
                : D.Script;
  return Text;
}

std::string Inspector::renderJson() const {
  json::Array List, Faults;
  for (const Diagnosis &D : Conflicts)
    Faults.push_back(json::Object{{"kind", D.Kind},
                                  {"modules", jsonTexts(D.Modules)},
                                  {"symbols", jsonTexts(D.Symbols)},
                                  {"archive", jsonText(D.Archive)},
                                  {"problem", jsonText(D.Problem)},
                                  {"remedy", jsonText(D.Remedy)}});
  for (const auto &[Path, HasNote, Calls, NotOffloaded] : Findings) {
    json::Object Entry{{"path", jsonText(Path)},
                       {"linked_by_accel", HasNote},
                       {"caught", Calls.Catches},
                       {"missed", Calls.Misses},
                       {"repaired", jsonTexts(Calls.Repairs)}};
    if (Calls.ScalapackPanel)
      Entry["scalapack_panel"] = Calls.ScalapackPanel;
    if (Calls.HasPinnedHeap)
      Entry["pinned_heap"] = true;
    json::Array Left;
    for (const auto &[Where, Symbols] : NotOffloaded)
      Left.push_back(json::Object{{"symbols", jsonTexts(Symbols)},
                                  {"where", jsonText(Where)}});
    if (!Left.empty())
      Entry["not_offloaded"] = std::move(Left);
    List.push_back(std::move(Entry));
  }
  return llvm::formatv(
      "{0:2}\n",
      json::Value(json::Object{{"format", 1},
                               {"modules", std::move(List)},
                               {"conflicts", std::move(Faults)},
                               {"libraries_not_found", jsonTexts(Missing)}}));
}

std::string Inspector::renderText() const {
  std::string Text;
  for (const auto &[Path, HasNote, Calls, NotOffloaded] : Findings) {
    Text += printable(Path) +
            (HasNote ? ": linked by accel\n" : ": has no thunks\n") +
            explain(Calls);
    for (const auto &[Where, Symbols] : NotOffloaded)
      Text += field("not offloaded", Symbols) + field("  in", {Where});
    if (!NotOffloaded.empty())
      Text += "  Those stay on the host. accel advise shows how much time they "
              "take.\n";
  }
  for (const std::string &Name : Missing)
    Text += printable(Name) + ": not found, so not examined; add its directory "
                              "to LD_LIBRARY_PATH\n";
  for (const Diagnosis &D : Conflicts)
    Text += "conflict: " + printable(D.Problem) +
            "\n  remedy: " + printable(D.Remedy) + "\n";
  return Text;
}

Inspection Inspector::render(InspectFormat Format) const {
  return {Format == InspectFormat::Text   ? renderText()
          : Format == InspectFormat::Json ? renderJson()
                                          : renderScripts(),
          !Conflicts.empty()};
}

Expected<Inspection> accel::inspect(ArrayRef<std::string> Paths,
                                    InspectFormat Format) {
  Inspector Result;
  for (const std::string &Path : Paths)
    if (Error E = Result.add(Path))
      return E;
  Result.findConflicts();
  return Result.render(Format);
}
