//===- ResponseFile.cpp - Arguments kept in files -------------------------===//

#include "Support/ResponseFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace accel;

Strings accel::splitArguments(StringRef Text) {
  Strings Args;
  bool InArgument = false;
  char Quote = 0;
  for (size_t I = 0; I < Text.size(); ++I) {
    char C = Text[I];
    if (!Quote && llvm::isSpace(C)) {
      InArgument = false;
      continue;
    }
    if (!std::exchange(InArgument, true))
      Args.emplace_back();
    if (C == '\\' && I + 1 < Text.size())
      Args.back() += Text[++I];
    else if (Quote ? C == Quote : C == '"' || C == '\'')
      Quote = Quote ? '\0' : C;
    else
      Args.back() += C;
  }
  return Args;
}

std::string accel::joinArguments(ArrayRef<std::string> Args) {
  std::string Text;
  for (const std::string &Arg : Args) {
    Text += '"';
    for (char C : Arg) {
      if (C == '"' || C == '\\')
        Text += '\\';
      Text += C;
    }
    Text += "\"\n";
  }
  return Text;
}

static Error expandInto(Strings &Result, ArrayRef<std::string> Args,
                        unsigned Depth, unsigned &Files) {
  for (StringRef Arg : Args) {
    StringRef Path = Arg;
    std::unique_ptr<llvm::MemoryBuffer> File;
    if (Path.consume_front("@") && llvm::sys::fs::is_regular_file(Path))
      if (auto Opened = llvm::MemoryBuffer::getFile(Path))
        File = std::move(*Opened);
    if (!File) {
      Result.emplace_back(Arg);
      continue;
    }
    if (Depth == MaxResponseFileDepth)
      return makeError("response files are nested more than " +
                       Twine(MaxResponseFileDepth) + " deep at " + Arg +
                       "; does one name itself?");
    if (++Files > MaxResponseFiles)
      return makeError("more than " + Twine(MaxResponseFiles) +
                       " response files are named, the last " + Arg);
    StringRef Text = File->getBuffer();
    Text.consume_front("\xef\xbb\xbf"); // As clang and lld skip it.
    if (Error E = expandInto(Result, splitArguments(Text), Depth + 1, Files))
      return E;
  }
  return Error::success();
}

Expected<Strings> accel::expandResponseFiles(ArrayRef<std::string> Args) {
  Strings Result;
  unsigned Files = 0;
  if (Error E = expandInto(Result, Args, 0, Files))
    return E;
  return Result;
}
