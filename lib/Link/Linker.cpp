//===- Linker.cpp - accel-ld ----------------------------------------------===//
//
// The real linker first runs on the user's own line, with the user's stdout and
// stderr. That gives the real messages and status, and for most links it is the
// end. If the output uses BLAS, it is linked again, quietly, with thunks.
// Should anything about that fail, a last link puts the plain output back,
// along with its map and other side files.
//
// All links use the user's -o, since the name can end up in the bytes.
//
//===----------------------------------------------------------------------===//

#include "Link/Linker.h"

#include "Link/BlindSpots.h"
#include "Link/Check.h"
#include "Link/Explain.h"
#include "Link/RealLinker.h"
#include "Link/Rewrite.h"
#include "Link/StaticRoutines.h"
#include "Support/BuildOptions.h"
#include "Support/Receipt.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace accel;
namespace fs = llvm::sys::fs;

namespace {

class Linker {
public:
  explicit Linker(Invocation Parsed)
      : Call(std::move(Parsed)),
        Line(LinkLine::parse(std::move(Call.Expanded))), In(Line) {}
  Expected<Status> run(StringRef InvokedAs);

private:
  Command command(Strings Args) const { return {Real, Real, std::move(Args)}; }
  Strings unstrippedLine() const;
  Expected<Status> linkPlainly();
  Expected<Transcript> linkQuietly(Strings Args);
  Expected<Module> readOutput() const;
  Error addThunks();
  Error carryOut(const LinkPlan &Plan, const Module &Plain);
  void announce(const LinkPlan &Plan, const Closure &Plain) const;
  Expected<Status> restorePlainOutput();

  Invocation Call;
  const LinkLine Line;
  Inputs In;
  std::string Real;
  Scratch Files;
  /// A stripped output would not show which members of a static BLAS it has, so
  /// the first link of one is made without stripping.
  bool KeepsSymbols = false;
  /// Whether the file at -o is one that the user may be given.
  bool OutputIsFinal = false;
};

} // namespace

Strings Linker::unstrippedLine() const {
  LineEdits Edits;
  for (ArgRange Args : Line.Stripping)
    Edits.replace(Args, {});
  return Edits.applyTo(Line.Args);
}

Expected<Status> Linker::linkPlainly() {
  Command Cmd = command(KeepsSymbols ? unstrippedLine() : Call.Args);
  if (KeepsSymbols || Call.WasRewritten)
    if (Error E = Cmd.shorten(Files))
      return E;
  Expected<Child> Running = Child::start(Cmd);
  if (!Running)
    return Running.takeError();
  // While the linker works, read the objects if that will be needed: to rule
  // out a rival of an archive's routine, or because the output's symbols will
  // not tell whether one of them defines any.
  In.scanArchives();
  if (!In.definitions().empty() || !Line.Stripping.empty() || Line.AsksForLto ||
      environment("COLLECT_GCC_OPTIONS").contains("'-flto"))
    In.scanObjects();
  OutputIsFinal = !KeepsSymbols;
  return Running->wait();
}

Expected<Transcript> Linker::linkQuietly(Strings Args) {
  // If this process is killed, make must not find an output that looks done.
  OutputIsFinal = false;
  if (fs::get_file_type(Line.Output, /*Follow=*/false) ==
      fs::file_type::regular_file)
    std::ignore = fs::remove(Line.Output);
  return runQuietly(command(std::move(Args)), Files);
}

Expected<Module> Linker::readOutput() const {
  Expected<Module> Output = readModule(Line.Output, mattersToLink);
  if (Output && Line.IsShared)
    Output->Kind = Module::Library;
  return Output;
}

/// The first thing that a failed link had to say.
static std::string firstError(StringRef Output) {
  for (StringRef Text : llvm::split(Output, '\n'))
    if (!Text.contains_insensitive("warning") && !Text.ends_with(":") &&
        Text.contains(": "))
      return Text.str();
  return "the linker failed";
}

Error Linker::carryOut(const LinkPlan &Plan, const Module &Plain) {
  Expected<Strings> Args = rewriteLine(Line, Plan, Plain.Arch, Files);
  if (!Args)
    return Args.takeError();
  Expected<Transcript> Second = linkQuietly(std::move(*Args));
  if (!Second)
    return Second.takeError();
  if (!Second->Result.succeeded())
    return makeError(firstError(Second->Output));
  Expected<Module> Linked = readOutput();
  if (!Linked)
    return Linked.takeError();
  if (Error E = checkOutput(Plan, Plain, *Linked))
    return E;
  OutputIsFinal = true;
  return Error::success();
}

void Linker::announce(const LinkPlan &Plan, const Closure &Plain) const {
  if (!Call.Options.Explain) {
    for (const Missed &M : Plan.Misses)
      note(Line.Output + " keeps " + listSome(M.Symbols) +
           " on the host, since " + M.Why + "; " + M.Remedy);
    return;
  }
  Record Calls = Plan.record();
  findBlindSpots(Plain, Calls);
  llvm::errs() << "accel-ld: plan for " + printable(Line.Output) +
                      ", linked by " + printable(Real) + ":\n" + explain(Calls);
}

Error Linker::addThunks() {
  // Such as /dev/null, or a raw image made with --oformat.
  auto Output = llvm::expectedToOptional(readOutput());
  if (!Output || Output->Kind == Module::Object)
    return Error::success();

  auto Trace = [&](const Strings &Flags) -> Expected<std::string> {
    Strings Args = Line.Args;
    llvm::append_range(Args, Flags);
    Expected<Transcript> Traced = linkQuietly(Args);
    if (!Traced)
      return Traced.takeError();
    OutputIsFinal = Traced->Result.succeeded();
    return Traced->Output;
  };
  Expected<StaticRoutines> Static = findStaticRoutines(
      *Output, Line.Stripping.empty() || KeepsSymbols, In, Trace);
  if (!Static)
    return Static.takeError();

  Closure Plain =
      loadClosure(std::move(*Output), mattersToLink, In.linkSearch());
  LinkPlan Plan = planLink(Line, In, Plain, *Static);
  announce(Plan, Plain);
  return Plan.Thunks.empty() ? Error::success() : carryOut(Plan, Plain.root());
}

Expected<Status> Linker::restorePlainOutput() {
  Expected<Transcript> Last = linkQuietly(Line.Args);
  if (!Last)
    return Last.takeError();
  if (!Last->Result.succeeded())
    llvm::errs() << Last->Output;
  return Last->Result;
}

Expected<Status> Linker::run(StringRef InvokedAs) {
  if (Error E = findRealLinker(InvokedAs, Call.Options.Linker, Line, In)
                    .moveInto(Real))
    return E;
  if (Error E = guardAgainstLoop(Real))
    return E;
  if (Call.Options.Disable || !Line.makesModule())
    return Call.WasRewritten ? linkPlainly() : execute(command(Call.Args));

  if (!Line.Stripping.empty()) {
    In.scanArchives();
    KeepsSymbols = !In.definitions().empty();
  }
  Expected<Status> Result = linkPlainly();
  if (!Result || (!Result->succeeded() && !interruption()))
    return Result;

  if (!interruption())
    if (Error E = addThunks()) {
      std::string Why = toString(std::move(E));
      if (!interruption())
        warn(Line.Output +
             " keeps its BLAS on the host, since linking it with "
             "thunks failed: " +
             Why + "; use accel run, or another linker with --accel-linker");
    }
  if (!OutputIsFinal && !interruption())
    if (Error E = restorePlainOutput().moveInto(*Result))
      return E;

  std::optional<Status> Interrupted = interruption();
  if (Interrupted && fs::is_regular_file(Line.Output))
    std::ignore = fs::remove(Line.Output);
  return Interrupted.value_or(*Result);
}

Expected<Status> accel::runLinker(StringRef InvokedAs,
                                  ArrayRef<std::string> Args) {
  Receipt::sign();
  Expected<Invocation> Call = parseInvocation(Args);
  if (!Call)
    return Call.takeError();
  return Linker(std::move(*Call)).run(InvokedAs);
}
