//===- Record.cpp - What a link caught and missed -------------------------===//

#include "Link/Record.h"

#include "Blas/Matmul.h"
#include "Blas/Symbol.h"

#include "llvm/Support/FormatVariadic.h"

using namespace accel;
namespace json = llvm::json;

constexpr int64_t Format = 1;
constexpr StringRef MethodNames[] = {"interpose", "rename", "wrap", "hook"};

StringRef accel::nameOf(Method How) { return MethodNames[size_t(How)]; }

const Caught *Record::find(StringRef Symbol) const {
  auto Found = llvm::find_if(
      Catches, [&](const Caught &C) { return C.Symbol == Symbol; });
  return Found == Catches.end() ? nullptr : &*Found;
}

void Record::miss(Missed New) {
  for (Missed &Old : Misses)
    if (Old.Where == New.Where && Old.Why == New.Why)
      return llvm::append_range(Old.Symbols, New.Symbols);
  Misses.push_back(std::move(New));
}

json::Value accel::jsonText(StringRef Text) {
  return json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text);
}

json::Value accel::jsonTexts(ArrayRef<std::string> Texts) {
  return json::Array(llvm::map_range(Texts, jsonText));
}

/// The name under which a run's report counts the calls of \p Symbol.
static StringRef routineOf(StringRef Symbol) {
  if (const MatmulRoutine *Matmul = findMatmul(Symbol))
    return Routines[Matmul->gemm()].Name;
  std::optional<BlasSymbol> Parsed = parseSymbol(Symbol);
  return Parsed ? Parsed->routine().Name : "";
}

json::Value accel::toJSON(const Caught &C) {
  json::Object Result{{"symbol", jsonText(C.Symbol)},
                      {"routine", routineOf(C.Symbol)},
                      {"method", nameOf(C.How)},
                      {"host", jsonText(C.Host)}};
  if (C.HasKernel)
    Result["small_gemm"] = true;
  return Result;
}

json::Value accel::toJSON(const Missed &M) {
  json::Object Result{{"symbols", jsonTexts(M.Symbols)},
                      {"where", jsonText(M.Where)},
                      {"why", jsonText(M.Why)},
                      {"remedy", jsonText(M.Remedy)}};
  if (M.IsCaughtByRun)
    Result["caught_by_run"] = *M.IsCaughtByRun;
  return Result;
}

namespace accel {

// Found by argument-dependent lookup.

static bool fromJSON(const json::Value &Value, Method &How, json::Path Path) {
  const StringRef *Found = llvm::find(MethodNames, Value.getAsString());
  if (Found == std::end(MethodNames)) {
    Path.report("unknown method");
    return false;
  }
  How = Method(Found - MethodNames);
  return true;
}

static bool fromJSON(const json::Value &Value, Caught &C, json::Path Path) {
  json::ObjectMapper O(Value, Path);
  return O && O.map("symbol", C.Symbol) && O.map("method", C.How) &&
         O.map("host", C.Host) && O.mapOptional("small_gemm", C.HasKernel);
}

static bool fromJSON(const json::Value &Value, Missed &M, json::Path Path) {
  json::ObjectMapper O(Value, Path);
  return O && O.map("symbols", M.Symbols) && O.map("where", M.Where) &&
         O.map("why", M.Why) && O.map("remedy", M.Remedy) &&
         O.map("caught_by_run", M.IsCaughtByRun);
}

} // namespace accel

std::string Record::serialize() const {
  json::Object All{{"format", Format},
                   {"caught", Catches},
                   {"missed", Misses},
                   {"repaired", jsonTexts(Repairs)}};
  if (ScalapackPanel)
    All["scalapack_panel"] = ScalapackPanel;
  if (HasPinnedHeap)
    All["pinned_heap"] = true;
  return llvm::formatv("{0}", json::Value(std::move(All)));
}

Expected<Record> Record::parse(StringRef Text) {
  // LLVM's parser recurses without a limit. A note has a few hundred entries.
  if (Text.count('[') + Text.count('{') > 4096)
    return makeError("it has more than 4096 entries");
  Expected<json::Value> Value = json::parse(Text);
  if (!Value)
    return Value.takeError();
  json::Path::Root Root;
  json::ObjectMapper O(*Value, Root);
  int64_t Found = 0;
  if (!O || !O.map("format", Found))
    return Root.getError();
  if (Found != Format)
    return makeError("it has format " + Twine(Found) +
                     ", and this accel reads " + Twine(Format) +
                     "; use a newer accel");
  Record Result;
  if (!O.map("caught", Result.Catches) || !O.map("missed", Result.Misses) ||
      !O.mapOptional("repaired", Result.Repairs) ||
      !O.mapOptional("scalapack_panel", Result.ScalapackPanel) ||
      !O.mapOptional("pinned_heap", Result.HasPinnedHeap))
    return Root.getError();
  return Result;
}
