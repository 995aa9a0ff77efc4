//===- Relinker.cpp - Running the real linker, once or several times ------===//

#include "Link/Relinker.h"

#include "Link/Check.h"
#include "Link/Rewrite.h"
#include "Link/StaticRoutines.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace accel;
namespace fs = llvm::sys::fs;

/// Fails if the first link uses up one of its inputs.
static Error checkRepeatable(ArrayRef<std::string> Args) {
  for (StringRef Arg : Args) {
    StringRef Path =
        Arg.starts_with("-") ? Arg.split('=').second : Arg.ltrim('@');
    if (!Path.empty() && !Path.ends_with(".o") &&
        fs::get_file_type(Path) == fs::file_type::fifo_file)
      return makeError(Path + " is a pipe, and cannot be read twice");
  }
  return Error::success();
}

Strings Relinker::revealing(Strings Args) const {
  if (!KeepsSymbols)
    return Args;
  LinkLine Parsed = LinkLine::parse(std::move(Args));
  return Parsed.without(Parsed.Stripping);
}

Expected<Status> Relinker::linkAloud(std::optional<Strings> AsGiven) {
  Inputs &In = inputs();
  bool Strips = !line().Stripping.empty();
  if (Strips)
    In.scanArchives();
  if (Strips && line().HasLazyObjects)
    In.scanObjects();
  KeepsSymbols =
      !In.definitions().empty() && !errorToBool(checkRepeatable(line().Args));

  bool IsAsGiven = AsGiven && !KeepsSymbols;
  Command Cmd{Real, Real,
              IsAsGiven ? std::move(*AsGiven) : revealing(line().Args)};
  if (!IsAsGiven)
    if (Error E = Cmd.shorten(Files))
      return E;
  Expected<Child> Running = Child::start(Cmd);
  if (!Running)
    return Running.takeError();

  // While the linker works, read the objects if that will be needed: to rule
  // out a rival of an archive's routine, or because the output's symbols will
  // not tell whether one of them defines any.
  In.scanArchives();
  if (!In.definitions().empty() || Strips || line().AsksForLto ||
      environment("COLLECT_GCC_OPTIONS").contains("'-flto"))
    In.scanObjects();
  OutputIsFinal = !KeepsSymbols;
  return Running->wait();
}

void Relinker::removeOutput() const {
  if (fs::get_file_type(line().Output, /*Follow=*/false) ==
      fs::file_type::regular_file)
    std::ignore = fs::remove(line().Output);
}

Expected<Transcript> Relinker::linkQuietly(Strings Args) {
  if (Error E = checkRepeatable(line().Args))
    return E;
  // If this process is killed, make must not find an output that looks done.
  OutputIsFinal = false;
  removeOutput();
  return runQuietly({Real, Real, std::move(Args)}, Files);
}

Expected<Transcript> Relinker::linkOnTrial(Strings Args) {
  return linkQuietly(revealing(std::move(Args)));
}

Expected<Module> Relinker::readOutput() const {
  Expected<Module> Output = readModule(line().Output, mattersToLink);
  if (Output && line().IsShared)
    Output->Kind = Module::Library;
  return Output;
}

Expected<StaticRoutines> Relinker::staticRoutinesOf(const Module &Output) {
  auto Trace = [&](const Strings &Flags) -> Expected<std::string> {
    Strings Args = line().Args;
    llvm::append_range(Args, Flags);
    Expected<Transcript> Traced = linkOnTrial(Args);
    if (!Traced)
      return Traced.takeError();
    return Traced->Output;
  };
  bool HasSymbols = line().Stripping.empty() || KeepsSymbols;
  if (!HasSymbols && !inputs().definitions().empty())
    if (Error E = checkRepeatable(line().Args))
      return E;
  if (!HasSymbols)
    inputs().scanObjects();
  return findStaticRoutines(Output, HasSymbols, inputs(), Trace);
}

/// The first thing that a failed link had to say.
static std::string firstError(StringRef Output) {
  for (StringRef Text : llvm::split(Output, '\n'))
    if (!Text.contains_insensitive("warning") && !Text.ends_with(":") &&
        Text.contains(": "))
      return Text.str();
  return "the linker failed";
}

Error Relinker::carryOut(const LinkPlan &Plan, const Module &Plain) {
  Expected<Strings> Args =
      rewriteLine(line(), inputs(), Plan, Plain.Arch, Files);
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

Expected<Status> Relinker::settle() {
  if (OutputIsFinal)
    return Status();
  Expected<Transcript> Last = linkQuietly(line().Args);
  if (!Last)
    return Last.takeError();
  if (!Last->Result.succeeded())
    llvm::errs() << Last->Output;
  return Last->Result;
}
