//===- Parse.cpp - Parsing and analysing one file -------------------------===//

#include "Scan/Parse.h"

#include "Scan/Report.h"
#include "Scan/Unit.h"
#include "Support/Files.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/DeclFriend.h"
#include "clang/Basic/CharInfo.h"
#include "clang/Basic/Version.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Tooling/Tooling.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/Threading.h"
#include "llvm/Support/thread.h"

#include <dlfcn.h>
#include <glob.h>

using namespace accel;
using namespace accel::scan;
using namespace clang;

/// Each may take a gigabyte for C++.
constexpr unsigned MaxThreads = 8;
/// Clang recurses over long expressions. Untouched pages cost nothing.
constexpr unsigned StackSize = 256 << 20;
/// Exists only in memory, and holds the headers that are borrowed from gcc.
constexpr StringRef BorrowedDirectory = "/accel-scan/include";

static Location locateIn(const SourceManager &Sources, SourceLocation Where) {
  Where = Sources.getFileLoc(Where);
  SmallString<128> Path(Sources.getFilename(Where));
  if (!Path.empty())
    Sources.getFileManager().makeAbsolutePath(Path);
  return {Path.empty() ? "<command line>" : realPath(Path),
          Sources.getSpellingLineNumber(Where),
          Sources.getSpellingColumnNumber(Where)};
}

Location Unit::locate(SourceLocation Where) const {
  return locateIn(Context.getSourceManager(), Where);
}

bool Unit::isInSystemHeader(SourceLocation Where) const {
  return Where.isInvalid() ||
         Context.getSourceManager().isInSystemHeader(Where);
}

static void visit(Unit &U, const Decl *D);

static void visitCode(Unit &U, const FunctionDecl *Function,
                      ArrayRef<const Stmt *> Roots) {
  // Most functions have neither a BLAS call nor a loop.
  std::optional<Body> Lazy;
  auto In = [&]() -> const Body & {
    return Lazy ? *Lazy : Lazy.emplace(U.Context, Function, Roots);
  };
  for (const Stmt *Root : Roots) {
    forEachNode(Root, [&](const Stmt *S) {
      if (const auto *Call = dyn_cast<CallExpr>(S);
          Call && blasCalleeOf(Call)) {
        checkCall(U, In(), Call);
      } else if (const auto *Loop = dyn_cast<ForStmt>(S)) {
        checkNest(U, In(), Loop);
      } else if (const auto *Group = dyn_cast<DeclStmt>(S)) {
        for (const Decl *D : Group->decls())
          if (!isa<VarDecl>(D))
            visit(U, D);
      } else if (const auto *Lambda = dyn_cast<LambdaExpr>(S);
                 Lambda && Lambda->isGenericLambda()) {
        for (const FunctionDecl *Instance :
             Lambda->getDependentCallOperator()->specializations())
          visit(U, Instance);
      }
    });
  }
}

static void visitFunction(Unit &U, const FunctionDecl *F) {
  checkDeclaration(U, F);
  if (!F->doesThisDeclarationHaveABody())
    return;
  SmallVector<const Stmt *> Roots;
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(F))
    for (const CXXCtorInitializer *Member : Constructor->inits())
      Roots.push_back(Member->getInit());
  Roots.push_back(F->getBody());
  visitCode(U, F, Roots);
}

/// Visits a template's pattern, and its instances that are not written out.
template <class Template>
static void visitTemplate(Unit &U, const Template *T) {
  visit(U, T->getTemplatedDecl());
  if (T->isCanonicalDecl())
    for (const auto *Instance : T->specializations())
      if (Instance->getTemplateSpecializationKind() !=
          TSK_ExplicitSpecialization)
        visit(U, Instance);
}

static void visit(Unit &U, const Decl *D) {
  // A system header may open a namespace or extern "C" around a user's header.
  bool IsScope =
      isa_and_nonnull<TranslationUnitDecl, NamespaceDecl, LinkageSpecDecl>(D);
  if (!D || (!IsScope && U.isInSystemHeader(D->getLocation())))
    return;
  if (const auto *F = dyn_cast<FunctionDecl>(D))
    visitFunction(U, F);
  else if (const auto *Functions = dyn_cast<FunctionTemplateDecl>(D))
    visitTemplate(U, Functions);
  else if (const auto *Classes = dyn_cast<ClassTemplateDecl>(D))
    visitTemplate(U, Classes);
  else if (const auto *Friend = dyn_cast<FriendDecl>(D))
    visit(U, Friend->getFriendDecl());
  else if (const auto *V = dyn_cast<VarDecl>(D))
    visitCode(U, nullptr, {V->getInit()});
  else if (const auto *Field = dyn_cast<FieldDecl>(D))
    visitCode(U, nullptr, {Field->getInClassInitializer()});
  else if (const auto *Class = dyn_cast<CXXRecordDecl>(D);
           Class && Class->isLambda())
    return; // Seen where it is written.
  else if (const auto *Scope = dyn_cast<DeclContext>(D))
    for (const Decl *Member : Scope->decls())
      visit(U, Member);
}

/// Names the macro, if any, that expands to \p Where. An error there says
/// nothing of the name that was written.
static std::string blameMacro(const SourceManager &Sources,
                              SourceLocation Where) {
  if (!Where.isMacroID())
    return "";
  std::string Name;
  for (const char *C = Sources.getCharacterData(Sources.getExpansionLoc(Where));
       isAsciiIdentifierContinue(*C); ++C)
    Name += *C;
  return " (where '" + Name + "' is a macro)";
}

namespace {

class Analysis : public ASTFrontendAction {
public:
  explicit Analysis(Parsed &Out) : Out(Out) {}

private:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return std::make_unique<ASTConsumer>();
  }
  void EndSourceFileAction() override;

  Parsed &Out;
};

/// Keeps the first error in the source, and those in the flags.
struct ErrorLog : DiagnosticConsumer {
  void HandleDiagnostic(DiagnosticsEngine::Level Level,
                        const Diagnostic &Info) override {
    if (Level < DiagnosticsEngine::Error)
      return;
    SmallString<128> Text;
    Info.FormatDiagnostic(Text);
    if (Info.getLocation().isInvalid() || !Info.hasSourceManager())
      OfFlags.emplace_back(Text);
    else if (First.empty())
      First = describe(locateIn(Info.getSourceManager(), Info.getLocation())) +
              ": " + std::string(Text) +
              blameMacro(Info.getSourceManager(), Info.getLocation());
  }

  std::string First;
  Strings OfFlags;
};

/// Headers that come with a compiler, not with the system.
struct CompilerHeaders {
  std::string ResourceDirectory;
  /// By name, those of gcc that Clang lacks.
  std::map<std::string, std::string> Borrowed;
};

} // namespace

void Analysis::EndSourceFileAction() {
  CompilerInstance &Compiler = getCompilerInstance();
  if (!Compiler.hasASTContext() || Compiler.getDiagnostics().hasErrorOccurred())
    return;
  const SourceManager &Sources = Compiler.getSourceManager();
  StringRef Source = Sources.getBufferData(Sources.getMainFileID());
  std::optional<SourceText> Lazy;
  auto Text = [&]() -> const SourceText & {
    return Lazy ? *Lazy : Lazy.emplace(Source);
  };
  auto IsMacro = [&](StringRef Name, size_t Offset) {
    Preprocessor &Macros = Compiler.getPreprocessor();
    return bool(Macros.getMacroDefinitionAtLoc(
        Macros.getIdentifierInfo(Name),
        Sources.getComposedLoc(Sources.getMainFileID(), Offset)));
  };
  auto IsSystemMacro = [&](StringRef Name) {
    Preprocessor &Macros = Compiler.getPreprocessor();
    const MacroInfo *Info = Macros.getMacroInfo(Macros.getIdentifierInfo(Name));
    return Info && Sources.isInSystemHeader(Info->getDefinitionLoc());
  };
  Unit U{Compiler.getASTContext(), Out.Found, Text, IsMacro, IsSystemMacro};
  visit(U, U.Context.getTranslationUnitDecl());
  if (Lazy)
    Out.Source = Source;
}

/// Clang's own headers must match its library, so they are sought from where
/// that was loaded, and not from this program.
static Expected<std::string> findResourceDirectory() {
  std::string Major = CLANG_VERSION_MAJOR_STRING;
  std::string Library = ACCEL_LLVM_LIBRARY_DIR;
  if (Dl_info Info;
      dladdr(reinterpret_cast<void *>(&getClangFullVersion), &Info))
    Library = llvm::sys::path::parent_path(realPath(Info.dli_fname));
  for (StringRef Parent :
       {StringRef(Library), StringRef(ACCEL_LLVM_LIBRARY_DIR),
        StringRef("/usr/lib")})
    if (std::string Path = joinPath(Parent, "clang/" + Major);
        llvm::sys::fs::exists(Path + "/include/stddef.h"))
      return Path;
  return makeError("cannot find Clang's own headers, such as " +
                   joinPath(ACCEL_LLVM_LIBRARY_DIR, "clang/" + Major) +
                   "/include/stddef.h; install clang-" + Major);
}

static std::map<std::string, std::string> borrowHeaders() {
  std::map<std::string, std::string> Headers;
  for (std::string Name :
       {"omp.h", "openacc.h", "quadmath.h", "ISO_Fortran_binding.h"}) {
    glob_t Found{};
    // gcc's omp.h gives __malloc__ an argument, which Clang rejects.
    if (glob(("/usr/lib/gcc/*/*/include/" + Name).c_str(), 0, nullptr,
             &Found) == 0)
      Headers[Name] = "#define __malloc__(...)\n#include \"" +
                      std::string(Found.gl_pathv[Found.gl_pathc - 1]) +
                      "\"\n#undef __malloc__\n";
    globfree(&Found);
  }
  return Headers;
}

/// Whether one of \p Errors is about \p Flag, and the flag can be done without.
static bool isRejected(StringRef Flag, ArrayRef<std::string> Errors) {
  StringRef Value = Flag.split('=').second;
  return (Flag.starts_with("-m") || Flag.starts_with("-f") ||
          Flag.starts_with("-O") || Flag.starts_with("-std")) &&
         llvm::any_of(Errors, [&](StringRef Text) {
           return Text.contains(("'" + Flag + "'").str()) ||
                  (!Value.empty() &&
                   (Text.contains(("'" + Value + "'").str()) ||
                    Text.contains(
                        ("'" + Flag.drop_back(Value.size()) + "'").str())));
         });
}

static Parsed parse(const Command &How, const CompilerHeaders &Headers,
                    std::optional<StringRef> Contents) {
  // This file system has a working directory of its own, as threads need.
  auto Disk = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(
      llvm::vfs::createPhysicalFileSystem().release());
  auto Memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  Disk->pushOverlay(Memory);
  if (std::error_code EC = Disk->setCurrentWorkingDirectory(How.Directory))
    return {"cannot enter " + How.Directory + ": " + EC.message(), {}, {}};
  for (const auto &[Name, Text] : Headers.Borrowed)
    Memory->addFile(BorrowedDirectory + "/" + Name, 0,
                    llvm::MemoryBuffer::getMemBuffer(Text));
  if (Contents)
    Memory->addFile(How.File, 0,
                    llvm::MemoryBuffer::getMemBufferCopy(*Contents));

  for (Strings Flags = How.Flags;;) {
    // -Wno-everything also lifts the errors that gcc only warns about.
    Strings Line{
        "/usr/bin/clang",      "-fsyntax-only",
        "-Wno-everything",     "-fno-caret-diagnostics",
        "-fno-spell-checking", "-resource-dir=" + Headers.ResourceDirectory};
    llvm::append_range(Line, Flags);
    Line.insert(Line.end(), {"-idirafter", BorrowedDirectory.str(), How.File});

    Parsed Result;
    ErrorLog Errors;
    auto Files =
        llvm::makeIntrusiveRefCnt<FileManager>(FileSystemOptions(), Disk);
    tooling::ToolInvocation Invocation(Line, std::make_unique<Analysis>(Result),
                                       Files.get());
    Invocation.setDiagnosticConsumer(&Errors);
    bool Ran = Invocation.run();
    if (std::erase_if(Flags, [&](const std::string &Flag) {
          return isRejected(Flag, Errors.OfFlags);
        }))
      continue;
    if (Ran && Errors.First.empty() && Errors.OfFlags.empty())
      return Result;
    return {!Errors.First.empty()     ? Errors.First
            : !Errors.OfFlags.empty() ? Errors.OfFlags.front()
                                      : "Clang gave no reason",
            {},
            {}};
  }
}

Expected<std::vector<Parsed>>
scan::parseAll(ArrayRef<Command> Commands, std::optional<StringRef> Contents) {
  CompilerHeaders Headers{"", borrowHeaders()};
  if (Error E = findResourceDirectory().moveInto(Headers.ResourceDirectory))
    return E;

  llvm::CrashRecoveryContext::Enable();
  std::vector<Parsed> Outcomes(Commands.size());
  std::atomic<size_t> Next = 0;
  auto Work = [&] {
    for (size_t I = Next++; I < Commands.size(); I = Next++)
      if (!llvm::CrashRecoveryContext().RunSafely(
              [&] { Outcomes[I] = parse(Commands[I], Headers, Contents); }))
        Outcomes[I].FirstError = "the parser crashed";
  };
  std::vector<llvm::thread> Threads;
  while (Threads.size() <
         std::min<size_t>({llvm::hardware_concurrency().compute_thread_count(),
                           MaxThreads, Commands.size()}))
    Threads.emplace_back(std::optional(StackSize), Work);
  for (llvm::thread &Thread : Threads)
    Thread.join();
  llvm::CrashRecoveryContext::Disable();
  return Outcomes;
}
