//===- Commands.cpp - Which files to parse, and how -----------------------===//

#include "Scan/Commands.h"

#include "Support/Files.h"

#include "clang/Tooling/JSONCompilationDatabase.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

using namespace accel;
using namespace accel::scan;
using clang::tooling::CompileCommand;
namespace fs = llvm::sys::fs;

/// A database has three levels. The JSON parser recurses without a limit.
constexpr int MaxJsonDepth = 16;

static std::string absolute(StringRef Directory, StringRef Path) {
  return llvm::sys::path::is_absolute(Path) ? Path.str()
                                            : joinPath(Directory, Path);
}

/// Clang reads a database as YAML, and so accepts some damaged ones in part.
static Error validateJson(StringRef Text) {
  int Depth = 0;
  bool InString = false;
  for (size_t I = 0; I < Text.size(); ++I) {
    char C = Text[I];
    I += C == '\\';
    InString ^= C == '"';
    if (!InString)
      Depth += (C == '[' || C == '{') - (C == ']' || C == '}');
    if (Depth > MaxJsonDepth)
      return makeError("it nests more than " + Twine(MaxJsonDepth) + " deep");
  }
  return llvm::json::parse(llvm::json::isUTF8(Text) ? Text.str()
                                                    : llvm::json::fixUTF8(Text))
      .takeError();
}

static Expected<std::vector<CompileCommand>> readDatabase(StringRef Path) {
  auto File = readFile(Path);
  if (!File)
    return makeError(toString(File.takeError()) +
                     "; CMake writes it when given "
                     "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON, and 'bear -- make' "
                     "records any build");
  std::string Text = (*File)->getBuffer().str();
  std::string Cause;
  if (Error E = validateJson(Text))
    Cause = toString(std::move(E));
  else if (auto Database =
               clang::tooling::JSONCompilationDatabase::loadFromBuffer(
                   Text, Cause, clang::tooling::JSONCommandLineSyntax::Gnu))
    return Database->getAllCompileCommands();
  return makeError(Path + " is not a compilation database: " + Cause);
}

static Expected<Strings> expandResponseFiles(const CompileCommand &Entry) {
  llvm::SmallVector<const char *> Words;
  for (const std::string &Word : Entry.CommandLine)
    Words.push_back(Word.c_str());
  llvm::BumpPtrAllocator Storage;
  llvm::cl::ExpansionContext Context(Storage, llvm::cl::TokenizeGNUCommandLine);
  if (Error E =
          Context.setCurrentDir(Entry.Directory).expandResponseFiles(Words))
    return E;
  return Strings(Words.begin(), Words.end());
}

/// Why \p File cannot be scanned, or empty.
static std::string checkSource(const std::string &File) {
  if (fs::is_directory(File))
    return File + " is a directory; name source files, or a build directory "
                  "with -p";
  auto Contents = readFile(File);
  return Contents ? "" : toString(Contents.takeError());
}

/// The entries of \p Database for the files that the user named.
static std::vector<CompileCommand>
selectEntries(ArrayRef<CompileCommand> Database, StringRef DatabasePath,
              ArrayRef<std::string> Files, Results &Notes) {
  std::multimap<std::string, const CompileCommand *> ByFile;
  for (const CompileCommand &Entry : Database)
    ByFile.emplace(realPath(Entry.Filename), &Entry);

  std::vector<CompileCommand> Selected;
  std::string Here = realPath(".");
  for (const std::string &File : Files) {
    std::string Path = absolute(Here, File);
    auto [Begin, End] = ByFile.equal_range(realPath(Path));
    if (std::string Cause = checkSource(File); !Cause.empty())
      Notes.Failures.push_back({Path, Cause});
    else if (DatabasePath.empty())
      Selected.emplace_back(Here, Path, Strings{"cc"}, "");
    else if (Begin == End)
      Notes.Failures.push_back(
          {Path, File + " has no entry in " + DatabasePath.str()});
    for (const auto &Match : llvm::make_range(Begin, End))
      Selected.push_back(*Match.second);
  }
  return Selected;
}

Expected<std::vector<Command>>
scan::findCommands(const std::optional<std::string> &BuildDirectory,
                   ArrayRef<std::string> Files, ArrayRef<std::string> Flags,
                   Results &Notes) {
  std::vector<CompileCommand> Entries;
  std::string Path;
  if (BuildDirectory) {
    Path = fs::is_regular_file(*BuildDirectory)
               ? *BuildDirectory
               : joinPath(*BuildDirectory, "compile_commands.json");
    if (Error E = readDatabase(Path).moveInto(Entries))
      return E;
    if (Entries.empty())
      return makeError(Path + " has no entries");
    std::string Home = llvm::sys::path::parent_path(realPath(Path)).str();
    for (CompileCommand &Entry : Entries) {
      Entry.Directory = absolute(Home, Entry.Directory);
      Entry.Filename = absolute(Entry.Directory, Entry.Filename);
    }
  }
  if (!Files.empty())
    Entries = selectEntries(Entries, Path, Files, Notes);

  std::set<Command> Commands;
  for (CompileCommand &Entry : Entries) {
    const std::string &File = Entry.Filename;
    llvm::append_range(Entry.CommandLine, Flags);
    Expected<Strings> Words = expandResponseFiles(Entry);
    std::string Cause;
    if (!Words)
      Cause = File + ": " + toString(Words.takeError());
    else if (std::optional<Strings> Kept = translateFlags(*Words, File)) {
      Cause = checkSource(File);
      if (Cause.empty())
        Commands.insert({Entry.Directory, File, *Kept});
    } else if (Files.empty())
      ++Notes.Skipped;
    else
      Cause = File + " is not named like a C or C++ file; if it is one, add "
                     "'-- -x c' or '-- -x c++'";
    if (!Cause.empty())
      Notes.Failures.push_back({File, Cause});
  }
  return std::vector(Commands.begin(), Commands.end());
}
