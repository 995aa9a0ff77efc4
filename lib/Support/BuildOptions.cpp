//===- BuildOptions.cpp - The --accel- options ----------------------------===//

#include "Support/BuildOptions.h"

#include "Support/Files.h"
#include "Support/ResponseFile.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace accel;

namespace {

struct OptionRow {
  StringRef Name;
  /// What the value looks like, or empty for a switch.
  StringRef Value;
  StringRef Help;
  std::string BuildOptions::*Text = nullptr;
  bool BuildOptions::*Switch = nullptr;
};

} // namespace

constexpr OptionRow Rows[] = {
    {"--accel-linker", "bfd|gold|lld|mold|PATH", "The real linker",
     &BuildOptions::Linker},
    {"--accel-compiler", "PATH", "The real compiler", &BuildOptions::Compiler},
    {"--accel-explain", "", "Print the link's plan and its reasons", nullptr,
     &BuildOptions::Explain},
    {"--accel-disable", "", "Do nothing but run the real tool", nullptr,
     &BuildOptions::Disable},
};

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
  if (Row->Switch && Arg != Name)
    return makeError(Name + " takes no value");
  if (Row->Text && Value.empty())
    return makeError(Name + " needs a value: " + Name + "=" + Row->Value);
  if (Row->Switch)
    this->*Row->Switch = true;
  else
    this->*Row->Text = Value;
  if (Row->Text != &BuildOptions::Compiler)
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

Expected<Invocation> accel::parseInvocation(ArrayRef<std::string> Args) {
  Invocation Result;
  Expected<Strings> Stray =
      takeOptions(splitArguments(environment("ACCEL_FLAGS")), Result.Options);
  if (!Stray)
    return makeError("in ACCEL_FLAGS: " + toString(Stray.takeError()));
  if (!Stray->empty())
    return makeError("ACCEL_FLAGS holds '" + Stray->front() +
                     "', but is only for options that start with --accel-");
  Result.Options.ForLinker.clear();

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
    Text += llvm::formatv("  {0,-39} {1}\n",
                          (Row.Name + (Row.Text ? "=" : "") + Row.Value).str(),
                          Row.Help);
  return Text;
}
