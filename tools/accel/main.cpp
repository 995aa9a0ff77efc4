//===- main.cpp - The accel command ---------------------------------------===//

#include "Driver/Run.h"
#include "Driver/Wrap.h"
#include "Link/Inspect.h"
#include "Support/BuildOptions.h"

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
  size_t MaxOperands;
  Error (*Run)(const Arguments &);
};

} // namespace

static Error runInspect(const Arguments &Args) {
  Expected<std::string> Text = inspect(Args.Operands[0], !Args.Options.empty());
  if (Text)
    llvm::outs() << *Text;
  return Text.takeError();
}

constexpr Subcommand Subcommands[] = {
    {"run", "[--] COMMAND...", "Offload a prebuilt program, by preloading",
     nullptr, 1, SIZE_MAX,
     [](const Arguments &Args) { return runPreloaded(Args.Operands); }},
    {"wrap", "DIR [--accel-OPTION...] COMPILER...",
     "Write wrappers with the compilers' own names into DIR", isBuildOption, 2,
     SIZE_MAX,
     [](const Arguments &Args) {
       return writeWrappers(Args.Operands[0], Args.Options,
                            ArrayRef(Args.Operands).drop_front());
     }},
    {"inspect", "[--json] FILE",
     "Show which BLAS calls of a binary and its libraries are caught",
     [](StringRef Option) { return Option == "--json"; }, 1, 1, runInspect},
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

static Error run(const Subcommand &S, ArrayRef<std::string> Words) {
  std::string Usage = ("usage: accel " + S.Name + " " + S.Usage).str();
  Arguments Args;
  bool OnlyOperands = false;
  for (const std::string &Word : Words) {
    if (OnlyOperands || !Word.starts_with('-')) {
      Args.Operands.push_back(Word);
      OnlyOperands |= !S.Accepts; // The rest belongs to the user's command.
    } else if (Word == "--") {
      OnlyOperands = true;
    } else if (Word == "--help" || Word == "-h") {
      llvm::outs() << Usage << "\n" << S.Help << "\n";
      return Error::success();
    } else if (S.Accepts && S.Accepts(Word)) {
      Args.Options.push_back(Word);
    } else {
      return makeError("unknown option " + Twine(Word) + "; " + Usage);
    }
  }
  if (Args.Operands.size() < S.MinOperands ||
      Args.Operands.size() > S.MaxOperands)
    return makeError(Usage);
  return S.Run(Args);
}

static Error run(ArrayRef<std::string> Words) {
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
  return Error::success();
}

int main(int Argc, char **Argv) {
  setToolName("accel");
  // Status 1 is kept for a finding, as grep and diff keep it.
  if (Error E = run(Strings(Argv + 1, Argv + Argc)))
    return fail(std::move(E)) + 1;
}
