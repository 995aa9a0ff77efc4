//===- main.cpp - The accel command ---------------------------------------===//

#include "Advise/Command.h"
#include "Driver/Doctor.h"
#include "Driver/Run.h"
#include "Driver/Wrap.h"
#include "Link/Inspect.h"
#include "Report/Command.h"
#include "Support/BuildOptions.h"
#include "Support/Process.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace accel;

namespace {

/// A subcommand's arguments. Those after "--" are all operands.
struct Arguments {
  Strings Options;
  Strings Operands;
};

struct Subcommand {
  StringRef Name;
  StringRef Usage;
  StringRef Help;
  bool (*Accepts)(StringRef Option);
  size_t MinOperands;
  Expected<int> (*Run)(const Arguments &);
  /// All words from the first operand on belong to the user's command.
  bool TakesCommand = false;
};

} // namespace

static Expected<int> runInspect(const Arguments &Args) {
  if (Args.Options.size() > 1)
    return makeError("give either --json or --version-script");
  Expected<Inspection> Result =
      inspect(Args.Operands, Args.Options.empty() ? InspectFormat::Text
                             : Args.Options[0] == "--json"
                                 ? InspectFormat::Json
                                 : InspectFormat::VersionScript);
  if (!Result)
    return Result.takeError();
  llvm::outs() << Result->Output;
  return Result->HasConflict ? 1 : 0;
}

static Expected<int> runDoctor(const Arguments &Args) {
  if (!Args.Operands.empty())
    return makeError("accel doctor takes no operand; to check '" +
                     Args.Operands.front() + "', use accel inspect");
  CheckupOptions Asked;
  for (StringRef Option : Args.Options) {
    auto [Name, Value] = Option.split('=');
    if (Option == "--json")
      Asked.AsJson = true;
    else if (Option == "--full")
      Asked.IsFull = true;
    else if (Value.empty())
      return makeError(Name + " needs a value");
    else
      (Name == "--blas" ? Asked.Blas : Asked.Lapack) = Value;
  }
  if (!Asked.IsFull && !(Asked.Blas.empty() && Asked.Lapack.empty()))
    return makeError("--blas and --lapack are for accel doctor --full");
  Expected<Checkup> Result = runCheckup(Asked);
  if (!Result)
    return Result.takeError();
  // In one piece, since other ranks write to the same place.
  llvm::outs().SetUnbuffered();
  llvm::outs() << Result->Output;
  return Result->WouldOffload ? 0 : 1;
}

static Expected<int> statusOf(Error E) {
  if (E)
    return E;
  return 0;
}

/// Hands over to the program that has the runtime's code.
static Expected<int> runOnMachine(StringRef Name, const Arguments &Args) {
  if (!Args.Operands.empty())
    return makeError("accel " + Name + " takes no operand such as '" +
                     Args.Operands.front() + "'");
  std::string Program = installedPath("libexec/accel-machine");
  Strings Words = Args.Options;
  Words.insert(Words.begin(), Name.str());
  return execute({Program, Program, Words});
}

static Expected<int> runAdvise(const Arguments &Args) {
  Expected<Status> Ended = advise::runCommand(Args.Options, Args.Operands);
  if (!Ended)
    return Ended.takeError();
  Ended->propagate();
}

constexpr Subcommand Subcommands[] = {
    {"advise",
     "[--card=NAME|PROFILE] [--cores=N] [--ranks-per-card=N] [--json=FILE] "
     "[--html=FILE] [--] COMMAND...",
     "Run a program on the host, and estimate what a GPU would gain",
     advise::isOption, 1, runAdvise, /*TakesCommand=*/true},
    {"run",
     "[--accel-small-gemm] [--accel-pinned-heap] [--accel-scalapack-panel=N] "
     "[--accel-disable] [--] COMMAND...",
     "Offload a prebuilt program, by preloading", isBuildOption, 1,
     [](const Arguments &Args) {
       return statusOf(runPreloaded(Args.Options, Args.Operands));
     },
     /*TakesCommand=*/true},
    {"wrap", "DIR [--accel-OPTION...] COMPILER...",
     "Write wrappers with the compilers' own names into DIR", isBuildOption, 2,
     [](const Arguments &Args) {
       return statusOf(writeWrappers(Args.Operands[0], Args.Options,
                                     ArrayRef(Args.Operands).drop_front()));
     }},
    {"inspect", "[--json | --version-script] FILE [PLUGIN...]",
     "Show what is caught, missed or duplicated in a binary and its libraries",
     [](StringRef Option) {
       return Option == "--json" || Option == "--version-script";
     },
     1, runInspect},
    {"doctor", "[--json] [--full [--blas=LIBRARY] [--lapack=LIBRARY]]",
     "Check whether a job started like this would use the GPU, and if not, why",
     [](StringRef Option) {
       StringRef Name = Option.split('=').first;
       return Option == "--json" || Option == "--full" || Name == "--blas" ||
              Name == "--lapack";
     },
     0, runDoctor},
    {"report",
     "[--html[=FILE]] [--predict=NAME|PROFILE] [--cores=N] "
     "[--ranks-per-card=N] FILE...",
     "Merge and show the reports of a run, or estimate what offload would gain",
     report::isOption, 1,
     [](const Arguments &Args) {
       return statusOf(report::runCommand(Args.Options, Args.Operands));
     }},
    {"bench", "[--output=FILE] [--plot=FILE] [--blas=LIBRARY] [--max-size=N]",
     "Measure host against device, and save a profile for ACCEL_PROFILE",
     [](StringRef Option) {
       return llvm::is_contained<StringRef>(
           {"--output", "--plot", "--blas", "--max-size"},
           Option.split('=').first);
     },
     0, [](const Arguments &Args) { return runOnMachine("bench", Args); }},
};

static void printHelp() {
  llvm::outs() << "accel moves a program's large BLAS calls onto a GPU.\n\n";
  for (const Subcommand &S : Subcommands)
    llvm::outs() << "accel " << S.Name << " " << S.Usage << "\n    " << S.Help
                 << "\n";
  llvm::outs()
      << "\nTo build with accel, use accelcc, accelcxx, accelfc or "
         "accel-ld. They take these\noptions, also from ACCEL_FLAGS, and "
         "pass all others on:\n"
      << describeBuildOptions()
      << "\nTo see where a program's calls ran, set ACCEL_REPORT=stderr.\n";
}

static Expected<int> run(const Subcommand &S, ArrayRef<std::string> Words) {
  std::string Usage = ("usage: accel " + S.Name + " " + S.Usage).str();
  Arguments Args;
  bool OnlyOperands = false;
  for (; !Words.empty(); Words = Words.drop_front()) {
    const std::string &Word = Words.front();
    if (OnlyOperands || !Word.starts_with('-')) {
      Args.Operands.push_back(Word);
      OnlyOperands |= S.TakesCommand;
    } else if (Word == "--") {
      OnlyOperands = true;
    } else if (Word == "--help" || Word == "-h") {
      llvm::outs() << Usage << "\n" << S.Help << "\n";
      return 0;
    } else if (S.Accepts(Word)) {
      Args.Options.push_back(Word);
      // The usage shows which options take a value, and that may be the next
      // word.
      if (S.Usage.contains(Word + "=") && Words.size() > 1)
        Args.Options.back() += "=" + (Words = Words.drop_front()).front();
    } else {
      return makeError("unknown option " + Twine(Word) + "; " + Usage);
    }
  }
  if (Args.Operands.size() < S.MinOperands)
    return makeError(Usage);
  return S.Run(Args);
}

static Expected<int> run(ArrayRef<std::string> Words) {
  if (Words.empty())
    return makeError("no command given; 'accel --help' lists the commands");
  for (const Subcommand &S : Subcommands)
    if (Words[0] == S.Name)
      return run(S, Words.drop_front());
  if (Words[0] == "--version")
    llvm::outs() << "accel " ACCEL_VERSION "\n";
  else if (Words[0] == "--help" || Words[0] == "-h" || Words[0] == "help")
    printHelp();
  else
    return makeError("unknown command '" + Words[0] +
                     "'; 'accel --help' lists the commands");
  return 0;
}

int main(int Argc, char **Argv) {
  setToolName("accel");
  Expected<int> Status = run(Strings(Argv + 1, Argv + Argc));
  // Status 1 is for a finding, as with grep and diff.
  return Status ? *Status : fail(Status.takeError()) + 1;
}
