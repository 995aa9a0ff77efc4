//===- Flags.cpp - From a build's command line to Clang's -----------------===//
//
// The line may be meant for any compiler, and may ask for outputs, plugins and
// precompiled headers. So flags are not removed but picked: only those listed
// here, which change what the source means and write nothing, reach Clang.
//
//===----------------------------------------------------------------------===//

#include "Scan/Commands.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace accel;
using namespace accel::scan;
namespace path = llvm::sys::path;

/// The value is joined to these, or is the next word.
constexpr StringRef WithValue[] = {"-D",       "-U",           "-I",
                                   "-isystem", "-iquote",      "-idirafter",
                                   "-imacros", "-isysroot",    "--sysroot",
                                   "-iprefix", "-iwithprefix", "-target"};

constexpr StringRef KeptPrefixes[] = {
    "-std=",     "--std=",     "-stdlib=",
    "-nostdinc", "-ansi",      "-O",
    "-m",        "-pthread",   "--gcc-toolchain=",
    "--target=", "-trigraphs", "--gcc-install-dir="};

/// What follows -f or -fno-.
constexpr StringRef KeptFeatures[] = {"PIC",
                                      "pic",
                                      "asm",
                                      "blocks",
                                      "bracket-depth",
                                      "char8_t",
                                      "constexpr-depth",
                                      "constexpr-steps",
                                      "coroutines",
                                      "declspec",
                                      "exceptions",
                                      "fast-math",
                                      "freestanding",
                                      "gnu-keywords",
                                      "gnu89-inline",
                                      "ms-extensions",
                                      "operator-names",
                                      "rtti",
                                      "short-enums",
                                      "short-wchar",
                                      "signed-char",
                                      "sized-deallocation",
                                      "template-depth",
                                      "unsigned-char"};

/// These go together with the next word, which may look like a flag.
constexpr StringRef DroppedWithNext[] = {
    "-o",     "-MF",      "-MT",         "-MQ",
    "-mllvm", "-Xlinker", "-Xassembler", "-include-pch"};

constexpr StringRef OpenMpFlags[] = {"-fopenmp", "-qopenmp", "-fiopenmp",
                                     "-mp"};

/// Whether the compiler, which may follow a launcher, reads .c files as C++.
static bool isCxxDriver(ArrayRef<std::string> Words, StringRef File) {
  for (StringRef Word : Words.take_front(3)) {
    StringRef Name = path::filename(Word);
    if (Word.starts_with("-") || Name == path::filename(File))
      break;
    if (Name.contains("++") || Name.contains("cxx") || Name.ends_with("CC") ||
        Name.contains("icpc") || Name.contains("icpx"))
      return true;
  }
  return false;
}

/// The argument of -x for \p File, or empty.
static StringRef languageOf(StringRef File, bool PreferCxx) {
  constexpr StringRef Cxx[] = {".cc",  ".cp",  ".cpp", ".cxx", ".c++",
                               ".C",   ".CPP", ".CC",  ".ii",  ".hh",
                               ".hpp", ".hxx", ".H"};
  StringRef Extension = path::extension(File);
  if (Extension == ".c" || Extension == ".h" || Extension == ".i")
    return PreferCxx ? "c++" : "c";
  return llvm::is_contained(Cxx, Extension) ? "c++" : "";
}

/// \p Words with the flags for the preprocessor and front end unwrapped.
static std::vector<StringRef> unwrap(ArrayRef<std::string> Words) {
  std::vector<StringRef> Result;
  for (StringRef Word : Words) {
    if (Word.consume_front("-Wp,"))
      llvm::append_range(Result, llvm::split(Word, ','));
    else if (Word != "-Xclang" && Word != "-Xpreprocessor")
      Result.push_back(Word);
  }
  return Result;
}

static bool isKept(StringRef Word) {
  auto Starts = [&](StringRef Prefix) { return Word.starts_with(Prefix); };
  if (Word.consume_front("-fno-") || Word.consume_front("-f"))
    return llvm::is_contained(KeptFeatures, Word.split('=').first);
  return Word != "-I-" && (llvm::any_of(KeptPrefixes, Starts) ||
                           llvm::any_of(WithValue, Starts));
}

std::optional<Strings> scan::translateFlags(ArrayRef<std::string> Words,
                                            StringRef File) {
  StringRef Language = languageOf(File, isCxxDriver(Words, File));
  Strings Flags;
  auto Add = [&](std::initializer_list<StringRef> More) {
    for (StringRef Flag : More)
      Flags.emplace_back(Flag);
  };

  std::vector<StringRef> Line = unwrap(Words);
  for (size_t I = 0; I < Line.size(); ++I) {
    StringRef Word = Line[I];
    auto Next = [&] { return ++I < Line.size() ? Line[I] : ""; };
    if (llvm::is_contained(DroppedWithNext, Word)) {
      Next();
    } else if (Word.consume_front("-x")) {
      // Intel's compilers also use -x to name a processor, as in -xHost.
      bool IsSeparate = Word.empty();
      StringRef Name = IsSeparate ? Next() : Word;
      Name.consume_back("-header");
      if (Name == "c" || Name == "c++" || (IsSeparate && Name != "none"))
        Language = Name;
    } else if (Word.consume_front("-include") ||
               Word.consume_front("--include=")) {
      // Clang's driver would prefer a .gch file, which only gcc can read.
      Add({"-Xclang", "-include", "-Xclang", Word.empty() ? Next() : Word});
    } else if (llvm::is_contained(OpenMpFlags, Word.split('=').first)) {
      // The same code is seen, but its loops stay plain loops.
      Add({"-D_OPENMP=201511"});
    } else if (llvm::is_contained(WithValue, Word)) {
      Add({Word, Next()});
    } else if (isKept(Word)) {
      Add({Word});
    }
  }
  if (Language != "c" && Language != "c++")
    return std::nullopt;
  Add({Language == "c" ? "-xc" : "-xc++"});
  return Flags;
}
