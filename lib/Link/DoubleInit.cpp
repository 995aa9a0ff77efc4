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
  /// The variables among them, and those for which it registers a destructor.
  std::set<StringRef> Variables;
  std::set<StringRef> Destroyed;
  /// The weak functions that it calls, and whose definition it gets.
  std::map<StringRef, const Image *> WeakCalls;
  std::set<StringRef> Texts;
  /// Functions and variables that neither copy owns.
  std::set<StringRef> Sinks;
  std::string Code;
  /// The functions whose addresses it hands out.
  std::set<std::string> Callbacks;
  bool UsesVariable = false;
  /// One that is not the singleton of some header.
  bool UsesOwnVariable = false;
};

/// Follows one module's code, as far as the duplicated symbols.
class Tracer {
public:
  Tracer(const Process &All, const Image &Module, const Names &Duplicated)
      : All(All), Module(Module), Duplicated(Duplicated) {}

  Footprint trace(Image::Pointer Start);
  Footprint traceBody(uint64_t Function) {
    scan(Function, 0);
    return std::move(Result);
  }

private:
  void visit(const Reference &R, unsigned Depth);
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
    Result.UsesOwnVariable |= !Symbol || Symbol->isStrong();
    if (Symbol && !Symbol->isStrong() && !Symbol->Name.starts_with("_ZGV") &&
        !isDeliberateDuplicate(Symbol->Name))
      Result.Sinks.insert(Symbol->Name);
    return;
  }
  if (StringRef Text = textAt(Module, Address); !Text.empty())
    Result.Texts.insert(Text);
}

void Tracer::visit(const Reference &R, unsigned Depth) {
  Image::Pointer To = R.To;
  bool IsCall = R.IsBranch;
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
  auto Owner = [&] {
    return To.Import && Module.isPreemptible(*To.Import)
               ? All.resolve(*To.Import)
               : &Module;
  };
  if (Symbol && IsCall && Symbol->isWeak() &&
      !isDeliberateDuplicate(Symbol->Name))
    Result.WeakCalls[Symbol->Name] = Owner();
  if (Symbol && Duplicated.contains(Symbol->Name)) {
    Result.Duplicates[Symbol->Name] = Owner();
    // A word that is only loaded and stored is more likely the head of a list
    // that the destroyed object has joined.
    if (Symbol->isData() && Module.isVariable(Address)) {
      if (Symbol->Size > 8 || R.TakesAddress)
        LastVariable = Symbol;
      Result.Variables.insert(Symbol->Name);
    }
  } else if (IsCall) {
    if (Symbol && Symbol->isStrong() && !Duplicated.empty() &&
        All.isImported(Symbol->Name))
      Result.Sinks.insert(
          Symbol->Name); // The other copy reaches it as an import.
    else if (!Symbol || !isDeliberateDuplicate(Symbol->Name))
      scan(Address, Depth);
  } else if (Module.isData(Address)) {
    // The third argument of __cxa_atexit is the module's handle.
    if (LastVariable && LastVariable->Size <= 8 && Module.isVariable(Address) &&
        !R.IsThirdArgument)
      LastVariable = nullptr;
    noteData(Symbol, Address);
  } else {
    Result.Callbacks.insert(signatureOf(Module, Address));
  }
}

void Tracer::scan(uint64_t Function, unsigned Depth) {
  if (Depth > MaxDepth || Seen.size() >= MaxFunctions ||
      Function >= INT64_MAX || !Seen.insert(Function).second)
    return;
  // Unoptimised, an initializer is a stub that calls the real one.
  constexpr size_t StubBytes = 32;
  if (Result.Code.size() <= StubBytes)
    Result.Code += signatureOf(Module, Function)
                       .substr(0, Module.functionAt(Function).size());
  for (const Reference &R : scanFunction(Module, Function))
    visit(R, Depth + 1);
}

Footprint Tracer::trace(Image::Pointer Start) {
  if (const Entry *Named =
          Start.Import ? Start.Import : Module.functionSymbol(Start.Address))
    Result.Name = Named->Name;
  visit({0, Start, /*IsBranch=*/true}, 0);
  return std::move(Result);
}

static bool intersect(const std::set<StringRef> &X,
                      const std::set<StringRef> &Y) {
  return llvm::any_of(X, [&](StringRef Name) { return Y.count(Name); });
}

static bool areTwins(const Footprint &X, const Footprint &Y) {
  if (intersect(X.Destroyed, Y.Destroyed))
    return true;
  bool AreNamed = !X.Name.empty() && !Y.Name.empty();
  if (X.Code.size() == Y.Code.size())
    return X.Code == Y.Code && X.Texts == Y.Texts &&
           X.Callbacks == Y.Callbacks &&
           (AreNamed ? X.Name == Y.Name
                     : llvm::equal(llvm::make_first_range(X.Duplicates),
                                   llvm::make_first_range(Y.Duplicates)));

  // Compiled with other options, one has inlined what the other calls, and so
  // has more strings. Two different registrations each have one of their own.
  bool TextsAgree = std::ranges::includes(X.Texts, Y.Texts) ||
                    std::ranges::includes(Y.Texts, X.Texts);
  auto BringsNothing = [](const Footprint &F) {
    return F.Callbacks.empty() && !F.UsesVariable;
  };
  if (BringsNothing(X) && BringsNothing(Y) && X.Texts == Y.Texts &&
      !X.Variables.empty() && X.Variables == Y.Variables)
    return !AreNamed || X.Name == Y.Name || X.Name.starts_with("_GLOBAL__");
  if (AreNamed && X.Name == Y.Name)
    return TextsAgree &&
           (X.Callbacks == Y.Callbacks || X.Name.starts_with("_GLOBAL__"));
  size_t CommonTexts = std::min(X.Texts.size(), Y.Texts.size());
  return TextsAgree &&
         CommonTexts >= (intersect(X.Variables, Y.Variables) ? 1U : 3U);
}

/// Whether \p Name is a variable of \p Module, or a function that uses one.
static bool hasState(const Process &All, const Image &Module, StringRef Name) {
  const Entry *Symbol = Module.findExport(Name);
  if (!Symbol || Symbol->isData())
    return Symbol && Module.isVariable(Symbol->Address);
  Footprint Body = Tracer(All, Module, {}).traceBody(Symbol->Address);
  return Symbol->isWeak() ? Body.UsesOwnVariable : Body.UsesVariable;
}

/// Generated Protocol Buffers code is often in several modules. It writes
/// constants into its default instances, and registers a table that notes
/// having been registered. Both bear repeating, as long as they stay shared.
static bool ignoresRepeats(StringRef Name) {
  return Name.contains("_default_instance_") ||
         (Name.starts_with("_ZN6google8protobuf8internal") &&
          Name.contains("AddDescriptors"));
}

static void compare(const Process &All, const Image &First, const Image &Second,
                    const Names &Duplicated, std::vector<Conflict> &Found) {
  auto FootprintsOf = [&](const Image &Module) {
    std::vector<Footprint> List;
    for (Image::Pointer Start : Module.initializers())
      if (Footprint F = Tracer(All, Module, Duplicated).trace(Start);
          !F.Duplicates.empty() ||
          (!F.Texts.empty() && !(F.Sinks.empty() && F.WeakCalls.empty())))
        List.push_back(std::move(F));
    return List;
  };
  std::vector<Footprint> OfSecond = FootprintsOf(Second);
  if (OfSecond.empty())
    return;

  for (const Footprint &X : FootprintsOf(First)) {
    auto IsTwin = [&](const Footprint &Y) { return areTwins(X, Y); };
    auto Twin = llvm::find_if(OfSecond, IsTwin);
    if (Twin == OfSecond.end() || llvm::any_of(X.Sinks, ignoresRepeats))
      continue;
    Conflict C{Conflict::DoubleInit, &First, &Second, {}};
    auto AddShared = [&](const auto &Ours, const auto &Theirs) {
      for (auto [Name, Owner] : Ours)
        if (auto Other = Theirs.find(Name);
            Owner && Other != Theirs.end() && Other->second == Owner &&
            !ignoresRepeats(Name) && hasState(All, *Owner, Name))
          C.Symbols.emplace_back(Name);
    };
    AddShared(X.Duplicates, Twin->Duplicates);
    // Without a strong symbol in common, only a named registration is evidence.
    // One that is repeated within a module comes from a header, and expects
    // repeats.
    bool IsRegistration =
        !X.Texts.empty() && llvm::count_if(OfSecond, IsTwin) == 1;
    if (C.Symbols.empty() && IsRegistration)
      AddShared(X.WeakCalls, Twin->WeakCalls);
    C.DestroysTwice = llvm::any_of(
        C.Symbols, [&](StringRef Name) { return X.Destroyed.count(Name); });
    for (StringRef Sink : X.Sinks)
      if (Twin->Sinks.count(Sink) && C.SharedSink.empty())
        C.SharedSink = Sink;

    if (C.Symbols.empty() && !C.SharedSink.empty() && IsRegistration)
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
  // gold, lld and mold export only what the libraries on the line use. Of a
  // copy in a library further down, that may be no more than one template.
  for (const auto &M : llvm::drop_begin(Images, Images.empty() ? 0 : 1))
    if (const Image *Root = Images.front().get();
        !Root->isLibrary() &&
        llvm::any_of(Root->dynamicSymbols(), [&](const Entry &S) {
          return S.IsDefined && S.isWeak() && !S.isData() &&
                 M->findExport(S.Name) && !isDeliberateDuplicate(S.Name);
        }))
      Pairs.insert({{Root, M.get()}, {}});
  for (const auto &[Modules, Duplicated] : Pairs)
    compare(*this, *Modules.first, *Modules.second, Duplicated, Found);
}
