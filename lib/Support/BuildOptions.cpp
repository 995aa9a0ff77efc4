//===- BuildOptions.cpp - The --accel- options ----------------------------===//

#include "Support/BuildOptions.h"

#include "Blas/Scalapack.h"
#include "Support/Files.h"
#include "Support/ResponseFile.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <variant>

using namespace accel;

namespace {

struct OptionRow {
  StringRef Name;
  /// Empty for a switch. Upper case stands for any value.
  StringRef Values;
  StringRef Help;
  std::variant<bool BuildOptions::*, std::string BuildOptions::*,
               Strings BuildOptions::*, unsigned BuildOptions::*>
      Field;
  bool SuitsRun = false;
  /// For a number, which is at least 1.
  unsigned Max = 0;
};

} // namespace

constexpr OptionRow Rows[] = {
    {"--accel-linker", "bfd|gold|lld|mold|PATH", "The real linker",
     &BuildOptions::Linker},
    {"--accel-compiler", "PATH", "The real compiler", &BuildOptions::Compiler},
    {"--accel-explain", "", "Print the link's plan and its reasons",
     &BuildOptions::Explain},
    {"--accel-small-gemm", "", "Compute small GEMMs in accel's kernels",
     &BuildOptions::SmallGemm, true},
    {PanelOption, "N", "Have ScaLAPACK multiply N columns at once",
     &BuildOptions::ScalapackPanel, true, scalapack::MaxPanel},
    {HeapOption, "", "Serve large arrays from memory that can stay pinned",
     &BuildOptions::PinnedHeap, true},
    {"--accel-duplicates", "fix|warn|error|ignore",
     "What to do about harmful copies", &BuildOptions::Duplicates},
    {"--accel-private", "ARCHIVE", "Keep the output's copy of it private",
     &BuildOptions::Private},
    {"--accel-version-script", "FILE",
     "Write a hiding repair as a version script", &BuildOptions::VersionScript},
    {"--accel-symbolic", "keep|safe|off", "What to do with -Bsymbolic",
     &BuildOptions::Symbolic},
    {"--accel-disable", "", "Do nothing but run the real tool",
     &BuildOptions::Disable, true},
};

/// Zero if it is not a number.
static unsigned numberIn(StringRef Value) {
  unsigned Number = 0;
  return Value.getAsInteger(10, Number) ? 0 : Number;
}

static void assign(bool &Field, StringRef) { Field = true; }
static void assign(std::string &Field, StringRef Value) { Field = Value; }
static void assign(unsigned &Field, StringRef Value) {
  Field = numberIn(Value);
}
static void assign(Strings &Field, StringRef Value) {
  Field.emplace_back(Value);
}

static Error unknownOption(StringRef Name) {
  const OptionRow *Nearest =
      llvm::min_element(Rows, [&](const OptionRow &X, const OptionRow &Y) {
        return Name.edit_distance(X.Name) < Name.edit_distance(Y.Name);
      });
  if (Name.edit_distance(Nearest->Name) <= 2)
    return makeError("unknown option " + Name + "; did you mean " +
                     Nearest->Name + "?");
  return makeError("unknown option " + Name +
                   "; 'accel --help' lists the options");
}

Error BuildOptions::apply(StringRef Arg) {
  StringRef Name = Arg.split('=').first, Value = Arg.split('=').second;
  const OptionRow *Row =
      llvm::find_if(Rows, [&](const OptionRow &R) { return R.Name == Name; });
  if (Row == std::end(Rows))
    return unknownOption(Name);
  if (Row->Values.empty() && Arg != Name)
    return makeError(Name + " takes no value");
  if (!Row->Values.empty() && Value.empty())
    return makeError(Name + " needs a value: " + Name + "=" + Row->Values);
  if (!Value.empty() && Row->Values.lower() == Row->Values &&
      !llvm::is_contained(llvm::split(Row->Values, '|'), Value))
    return makeError(Arg + " is not known; use " + Name + "=" + Row->Values);
  if (Row->Max && (!numberIn(Value) || numberIn(Value) > Row->Max))
    return makeError(Arg + " is not valid; give a whole number from 1 to " +
                     Twine(Row->Max));
  std::visit([&](auto Field) { assign(this->*Field, Value); }, Row->Field);
  if (Name != "--accel-compiler")
    ForLinker.emplace_back(Arg);
  return Error::success();
}

/// Applies the options in \p Args to \p Options, and returns the rest.
static Expected<Strings> takeOptions(ArrayRef<std::string> Args,
                                     BuildOptions &Options) {
  Strings Rest;
  Rest.reserve(Args.size());
  for (const std::string &Arg : Args) {
    bool IsValue =
        !Rest.empty() && (Rest.back() == "-Xlinker" || Rest.back() == "-o");
    if (IsValue || !isBuildOption(Arg))
      Rest.push_back(Arg);
    else if (Error E = Options.apply(Arg))
      return E;
  }
  return Rest;
}

static Error applyFlags(BuildOptions &Options) {
  Expected<Strings> Stray =
      takeOptions(splitArguments(environment("ACCEL_FLAGS")), Options);
  if (!Stray)
    return makeError("in ACCEL_FLAGS: " + toString(Stray.takeError()));
  if (!Stray->empty())
    return makeError("ACCEL_FLAGS holds '" + Stray->front() +
                     "', but is only for options that start with --accel-");
  Options.ForLinker.clear();
  return Error::success();
}

/// The names of those of \p Args that mean nothing to accel run.
static Strings onlyForBuilds(ArrayRef<std::string> Args) {
  Strings Names;
  for (const OptionRow &Row : Rows)
    if (!Row.SuitsRun && llvm::any_of(Args, [&](StringRef Arg) {
          return Arg.split('=').first == Row.Name;
        }))
      Names.emplace_back(Row.Name);
  return Names;
}

Expected<BuildOptions> accel::parseRunOptions(ArrayRef<std::string> Args) {
  if (const Strings Misplaced = onlyForBuilds(Args); !Misplaced.empty())
    return makeError(Misplaced.front() +
                     " is for a build, and means nothing to accel run");
  BuildOptions Options;
  if (Error E = applyFlags(Options))
    return E;
  for (const std::string &Arg : Args)
    if (Error E = Options.apply(Arg))
      return E;
  const Strings Unused =
      onlyForBuilds(splitArguments(environment("ACCEL_FLAGS")));
  if (!Unused.empty())
    note("accel run leaves out what ACCEL_FLAGS has for a build: " +
         llvm::join(Unused, ", "));
  return Options;
}

Expected<Invocation> accel::parseInvocation(ArrayRef<std::string> Args) {
  Invocation Result;
  if (Error E = applyFlags(Result.Options))
    return E;

  Expected<Strings> Expanded = expandResponseFiles(Args);
  if (!Expanded)
    return Expanded.takeError();
  if (Error E =
          takeOptions(*Expanded, Result.Options).moveInto(Result.Expanded))
    return E;

  BuildOptions Ignored;
  if (Error E = takeOptions(Args, Ignored).moveInto(Result.Args))
    return E;
  Result.WasRewritten = Expanded->size() - Result.Expanded.size() !=
                        Args.size() - Result.Args.size();
  if (Result.WasRewritten)
    Result.Args = Result.Expanded;
  return Result;
}

std::string accel::describeBuildOptions() {
  std::string Text;
  for (const OptionRow &Row : Rows)
    Text += llvm::formatv(
        "  {0,-41} {1}\n",
        (Row.Name + (Row.Values.empty() ? "" : "=") + Row.Values).str(),
        Row.Help);
  return Text;
}
