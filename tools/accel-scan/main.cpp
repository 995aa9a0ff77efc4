//===- main.cpp - The accel-scan command ----------------------------------===//

#include "Scan/Report.h"
#include "Scan/Scan.h"

#include "llvm/Support/raw_ostream.h"

using namespace accel;
using namespace accel::scan;

constexpr StringRef Help =
    R"(usage: accel-scan [OPTION...] -p BUILD_DIR [FILE...] [-- FLAGS]
       accel-scan [OPTION...] FILE... [-- FLAGS]

Lists and checks the BLAS calls in C and C++ source, and finds hand-written
matrix products.

  -p BUILD_DIR          Take files and flags from its compile_commands.json
  --fix                 Rewrite matrix products as CBLAS calls, where that is
                        provably the same up to rounding
  --integer-bits=32|64  The width of the BLAS library's integers
  --json                Print JSON
  --help, --version

The status is 0 if no error is found, 1 if a prototype or a call is wrong, and
2 if something could not be scanned or written.
)";

static Expected<int> scanAndPrint(const Options &Given, bool AsJson) {
  if (!Given.BuildDirectory && Given.Files.empty())
    return makeError("nothing to scan; give -p BUILD_DIR or FILE -- FLAGS, or "
                     "see 'accel-scan --help'");
  Expected<Results> All = scanProgram(Given);
  if (!All)
    return All.takeError();
  if (All->Skipped)
    note("skipped " + Twine(All->Skipped) +
         (All->Skipped == 1 ? " entry that is" : " entries that are") +
         " not C or C++");
  for (const Failure &F : All->Failures)
    fail(makeError(F.Message));

  llvm::outs() << (AsJson ? formatJson(*All) : formatText(*All));
  llvm::outs().flush();
  if (std::error_code EC = llvm::outs().error()) {
    llvm::outs().clear_error();
    return makeError("cannot write the results: " + EC.message());
  }
  return !All->Failures.empty() ? 2 : !All->Findings.empty() ? 1 : 0;
}

static Expected<int> run(ArrayRef<std::string> Words) {
  Options Given;
  bool AsJson = false;
  for (size_t I = 0; I < Words.size(); ++I) {
    StringRef Word = Words[I];
    if (Word == "--") {
      Given.Flags = Words.drop_front(I + 1);
      break;
    }
    if (Word == "--help" || Word == "-h" || Word == "--version") {
      llvm::outs() << (Word == "--version" ? "accel-scan " ACCEL_VERSION "\n"
                                           : Help);
      return 0;
    }
    if (Word == "--json") {
      AsJson = true;
    } else if (Word == "--fix") {
      Given.Fix = true;
    } else if (Word == "-p" || Word.starts_with("-p=")) {
      if (Given.BuildDirectory || (Word == "-p" && ++I == Words.size()))
        return makeError("-p needs one build directory");
      Given.BuildDirectory = Word == "-p" ? Words[I] : Word.substr(3).str();
    } else if (auto [Name, Bits] = Word.split('='); Name == "--integer-bits") {
      if (Bits != "32" && Bits != "64")
        return makeError("give --integer-bits=32 or --integer-bits=64, not " +
                         Word);
      Given.IntegerBits = Bits == "32" ? 32 : 64;
    } else if (Word.starts_with("-")) {
      return makeError("unknown option " + Word +
                       "; the compiler's flags go after --");
    } else {
      Given.Files.emplace_back(Word);
    }
  }
  return scanAndPrint(Given, AsJson);
}

int main(int Argc, char **Argv) {
  setToolName("accel-scan");
  Expected<int> Status = run(Strings(Argv + 1, Argv + Argc));
  // Status 1 is for a finding, as with grep and diff.
  return Status ? *Status : fail(Status.takeError()) + 1;
}
