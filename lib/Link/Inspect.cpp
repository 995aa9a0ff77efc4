//===- Inspect.cpp - accel inspect ----------------------------------------===//

#include "Link/Inspect.h"

#include "Link/BlindSpots.h"
#include "Link/Explain.h"
#include "Link/Plan.h"

#include "llvm/Support/FormatVariadic.h"

using namespace accel;
namespace json = llvm::json;

namespace {

struct Finding {
  const Module *File;
  Record Calls;
};

} // namespace

/// The root, and each library that accel linked.
static Expected<std::vector<Finding>> examine(const Closure &Modules) {
  std::vector<Finding> Findings;
  for (const Module &M : Modules.Modules) {
    if (!M.Note && !Findings.empty())
      continue;
    Findings.push_back({&M, {}});
    if (M.Note)
      if (Error E = Record::parse(*M.Note).moveInto(Findings.back().Calls))
        return makeError("cannot read accel's note in " + M.Path + ": " +
                         toString(std::move(E)));
  }
  findBlindSpots(Modules, Findings.front().Calls);
  return Findings;
}

static std::string renderJson(const Closure &Modules,
                              ArrayRef<Finding> Findings) {
  json::Array List;
  for (const auto &[File, Calls] : Findings)
    List.push_back(json::Object{{"path", jsonText(File->Path)},
                                {"linked_by_accel", File->Note.has_value()},
                                {"caught", Calls.Catches},
                                {"missed", Calls.Misses}});
  json::Array Missing(llvm::map_range(Modules.Missing, jsonText));
  return llvm::formatv(
      "{0:2}\n",
      json::Value(json::Object{{"format", 1},
                               {"modules", std::move(List)},
                               {"libraries_not_found", std::move(Missing)}}));
}

static std::string renderText(const Closure &Modules,
                              ArrayRef<Finding> Findings) {
  std::string Text;
  for (const auto &[File, Calls] : Findings)
    Text += printable(File->Path) +
            (File->Note ? ": linked by accel\n" : ": has no thunks\n") +
            explain(Calls);
  for (const std::string &Name : Modules.Missing)
    Text += printable(Name) + ": not found, so not examined; add its directory "
                              "to LD_LIBRARY_PATH\n";
  return Text;
}

Expected<std::string> accel::inspect(StringRef Path, bool AsJson) {
  Expected<Module> Root = readModule(Path, mattersToLink);
  if (!Root)
    return Root.takeError();
  if (Root->Kind == Module::Object)
    return makeError(Path + " is an object file; inspect the program or shared "
                            "library that it is linked into");
  Closure Modules = loadClosure(std::move(*Root), mattersToLink);
  Expected<std::vector<Finding>> Findings = examine(Modules);
  if (!Findings)
    return Findings.takeError();
  return (AsJson ? renderJson : renderText)(Modules, *Findings);
}
