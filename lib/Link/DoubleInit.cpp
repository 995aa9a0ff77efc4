//===- DoubleInit.cpp - Constructors that run twice on one state ----------===//
//
// Two modules that export the same strong symbols hold copies of the same code,
// and the loader sends both to the first. That is harmless, and a registry may
// even depend on it, unless the copied code includes a constructor or
// destructor. So the finder looks for twins: an initializer of each module that
// came from the same source. If twins reach the same variable, it is set up
// twice.
//
// A library may be stripped, so an initializer is known by its footprint: which
// of the duplicated symbols it uses, which strings, and which functions of
// other libraries, together with its code once addresses are blanked. That
// tells one constructor linked twice from two that each register something of
// their own.
//
//===----------------------------------------------------------------------===//

#include "Elf/CodeScan.h"
#include "Link/Conflicts.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace accel;
using Entry = Image::Entry;
using Names = llvm::DenseSet<StringRef>;

/// How far calls are followed from an initializer.
constexpr unsigned MaxDepth = 4;
constexpr unsigned MaxFunctions = 64;

namespace {

struct Footprint {
  /// Empty if the module is stripped.
  StringRef Name;
  /// Each duplicated symbol that it uses, and whose definition it gets.
  std::map<StringRef, const Image *> Duplicates;
  /// Those for which it registers a destructor.
  std::set<StringRef> Destroyed;
  std::set<StringRef> Texts;
  /// Functions and variables that neither copy owns.
  std::set<StringRef> Sinks;
  std::string Code;
  bool UsesVariable = false;
};

/// Follows one module's code, as far as the duplicated symbols.
class Tracer {
public:
  Tracer(const Process &All, const Image &Module, const Names &Duplicated)
      : All(All), Module(Module), Duplicated(Duplicated) {}

  Footprint trace(Image::Pointer Start);
  bool usesVariable(uint64_t Function) {
    scan(Function, 0);
    return Result.UsesVariable;
  }

private:
  void visit(Image::Pointer To, bool IsCall, unsigned Depth);
  void scan(uint64_t Function, unsigned Depth);
  void noteData(const Entry *Symbol, uint64_t Address);

  const Process &All;
  const Image &Module;
  const Names &Duplicated;
  Footprint Result;
  llvm::DenseSet<uint64_t> Seen;
  const Entry *LastVariable = nullptr;
};

} // namespace

void Tracer::noteData(const Entry *Symbol, uint64_t Address) {
  if (Module.isVariable(Address) && !(Symbol && Symbol->IsCopied)) {
    Result.UsesVariable = true;
    if (Symbol && !Symbol->isStrong() && !Symbol->Name.starts_with("_ZGV") &&
        !isDeliberateDuplicate(Symbol->Name))
      Result.Sinks.insert(Symbol->Name);
    return;
  }
  StringRef Text =
      Module.bytesFrom(Address).take_until([](char C) { return !C; });
  if (Module.sectionName(Address).starts_with(".rodata") && !Text.empty() &&
      llvm::all_of(Text,
                   [](char C) { return llvm::isPrint(C) || llvm::isSpace(C); }))
    Result.Texts.insert(Text);
}

void Tracer::visit(Image::Pointer To, bool IsCall, unsigned Depth) {
  const Entry *Symbol = To.Import;
  uint64_t Address = Symbol ? Symbol->Address : To.Address;
  if (Symbol && !Symbol->IsDefined) {
    if (Symbol->Name == "__cxa_atexit" && LastVariable)
      Result.Destroyed.insert(LastVariable->Name);
    else if (All.resolve(*Symbol) && !isDeliberateDuplicate(Symbol->Name))
      Result.Sinks.insert(Symbol->Name);
    return;
  }

  const Entry *Canonical = Module.exportAt(Address);
  Symbol = Canonical ? Canonical : Symbol;
  if (Symbol && Duplicated.contains(Symbol->Name)) {
    bool ViaLoader = To.Import && Module.isPreemptible(*To.Import);
    Result.Duplicates[Symbol->Name] =
        ViaLoader ? All.resolve(*To.Import) : &Module;
    // A lone pointer or counter is more likely the head of a list that the
    // destroyed object has joined.
    if (Symbol->isData() && Module.isVariable(Address))
      LastVariable = Symbol->Size > 8 ? Symbol : nullptr;
  } else if (IsCall) {
    if (Symbol && Symbol->isStrong() && !Duplicated.empty() &&
        All.isImported(Symbol->Name))
      Result.Sinks.insert(
          Symbol->Name); // The other copy reaches it as an import.
    else if (!Symbol || !isDeliberateDuplicate(Symbol->Name))
      scan(Address, Depth);
  } else if (Module.isData(Address)) {
    noteData(Symbol, Address);
  }
}

void Tracer::scan(uint64_t Function, unsigned Depth) {
  if (Depth > MaxDepth || Seen.size() >= MaxFunctions ||
      Function >= INT64_MAX || !Seen.insert(Function).second)
    return;
  std::vector<Reference> References = scanFunction(Module, Function);

  // Unoptimised, an initializer is a stub that calls the real one.
  constexpr size_t StubBytes = 32;
  if (Result.Code.size() <= StubBytes) {
    std::string Code = Module.functionAt(Function).str();
    // The linker may also have rewritten the opcode before an address.
    for (const Reference &R : References)
      std::fill(&Code[R.Offset - std::min<size_t>(R.Offset, 3)],
                &Code[R.Offset + 4], 0);
    Result.Code += Code;
  }
  for (const Reference &R : References)
    visit(R.To, R.IsBranch, Depth + 1);
}

Footprint Tracer::trace(Image::Pointer Start) {
  if (const Entry *Named =
          Start.Import ? Start.Import : Module.functionSymbol(Start.Address))
    Result.Name = Named->Name;
  visit(Start, /*IsCall=*/true, 0);
  return std::move(Result);
}

static bool areTwins(const Footprint &X, const Footprint &Y) {
  if (llvm::any_of(X.Destroyed,
                   [&](StringRef Name) { return Y.Destroyed.count(Name); }))
    return true;
  if (X.Texts != Y.Texts)
    return false;
  // Compiled with other options, the code differs but the name does not.
  if (!X.Name.empty() && !Y.Name.empty())
    return X.Name == Y.Name &&
           (X.Code.size() != Y.Code.size() || X.Code == Y.Code ||
            X.Name.starts_with("_GLOBAL__"));
  return X.Code == Y.Code && llvm::equal(llvm::make_first_range(X.Duplicates),
                                         llvm::make_first_range(Y.Duplicates));
}

/// Whether \p Name is a variable of \p Module, or a function that uses one.
static bool hasState(const Process &All, const Image &Module, StringRef Name) {
  const Entry *Symbol = Module.findExport(Name);
  if (!Symbol || Symbol->isData())
    return Symbol && Module.isVariable(Symbol->Address);
  return Tracer(All, Module, {}).usesVariable(Symbol->Address);
}

static void compare(const Process &All, const Image &First, const Image &Second,
                    const Names &Duplicated, std::vector<Conflict> &Found) {
  auto FootprintsOf = [&](const Image &Module) {
    std::vector<Footprint> List;
    for (Image::Pointer Start : Module.initializers())
      if (Footprint F = Tracer(All, Module, Duplicated).trace(Start);
          !F.Duplicates.empty() || (!F.Sinks.empty() && !F.Texts.empty()))
        List.push_back(std::move(F));
    return List;
  };
  std::vector<Footprint> OfSecond = FootprintsOf(Second);
  if (OfSecond.empty())
    return;

  for (const Footprint &X : FootprintsOf(First)) {
    auto IsTwin = [&](const Footprint &Y) { return areTwins(X, Y); };
    auto Twin = llvm::find_if(OfSecond, IsTwin);
    if (Twin == OfSecond.end())
      continue;
    Conflict C{Conflict::DoubleInit, &First, &Second, {}};
    for (auto [Name, Owner] : X.Duplicates)
      if (auto Other = Twin->Duplicates.find(Name);
          Owner && Other != Twin->Duplicates.end() && Other->second == Owner &&
          hasState(All, *Owner, Name))
        C.Symbols.emplace_back(Name);
    for (StringRef Sink : X.Sinks)
      if (Twin->Sinks.count(Sink) && C.SharedSink.empty())
        C.SharedSink = Sink;

    // With no state in common, only a named registration is evidence. One that
    // is repeated within a module comes from a header, and expects repeats.
    if (C.Symbols.empty() && !C.SharedSink.empty() && !X.Texts.empty() &&
        llvm::count_if(OfSecond, IsTwin) == 1)
      for (const Entry &S : Second.dynamicSymbols())
        if (Duplicated.contains(S.Name))
          C.Symbols.emplace_back(S.Name);
    if (!C.Symbols.empty())
      addConflict(Found, std::move(C));
  }
}

void Process::findDoubleInit(std::vector<Conflict> &Found) const {
  llvm::DenseMap<StringRef, const Image *> FirstDefiner;
  llvm::MapVector<std::pair<const Image *, const Image *>, Names> Pairs;
  for (const auto &M : Images)
    for (const Entry &S : M->dynamicSymbols())
      if (S.IsDefined && S.isStrong() && !S.IsCopied && S.Size) {
        const Image *First =
            FirstDefiner.try_emplace(S.Name, M.get()).first->second;
        if (First != M.get() && !isDeliberateDuplicate(S.Name) &&
            !isTypeInfo(S.Name))
          Pairs[{First, M.get()}].insert(S.Name);
      }
  for (const auto &[Modules, Duplicated] : Pairs)
    compare(*this, *Modules.first, *Modules.second, Duplicated, Found);
}
