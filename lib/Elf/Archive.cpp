//===- Archive.cpp - Reading and rewriting static libraries ---------------===//

#include "Elf/Archive.h"

#include "Support/Files.h"

#include "llvm/Object/Archive.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace accel;

Archive::Archive() = default;
Archive::~Archive() = default;

Expected<std::unique_ptr<Archive>> Archive::open(const Twine &Path) {
  std::unique_ptr<Archive> Result(new Archive);
  if (Error E = readFile(Path).moveInto(Result->File))
    return E;
  if (Error E =
          llvm::object::Archive::create(*Result->File).moveInto(Result->Parsed))
    return llvm::createFileError(Path, std::move(E));
  return Result;
}

static Expected<Archive::Member>
memberOf(const llvm::object::Archive::Child &Child) {
  Expected<llvm::MemoryBufferRef> Buffer = Child.getMemoryBufferRef();
  if (!Buffer)
    return Buffer.takeError();
  return Archive::Member{
      Child.getChildOffset(),
      llvm::sys::path::filename(Buffer->getBufferIdentifier()),
      Buffer->getBuffer()};
}

Expected<std::vector<Archive::Member>>
Archive::findDefiners(SymbolFilter Keep) const {
  std::vector<Member> Found;
  std::set<uint64_t> Seen;
  for (const llvm::object::Archive::Symbol &Entry : Parsed->symbols()) {
    if (!Keep(Entry.getName()))
      continue;
    auto Child = Entry.getMember();
    if (!Child)
      return Child.takeError();
    Expected<Member> Definer = memberOf(*Child);
    if (!Definer)
      return Definer.takeError();
    if (Seen.insert(Definer->Offset).second)
      Found.push_back(*Definer);
  }
  return Found;
}

Expected<std::vector<Archive::Member>> Archive::members() const {
  std::vector<Member> All;
  Error Failure = Error::success();
  for (const llvm::object::Archive::Child &Child : Parsed->children(Failure)) {
    Expected<Member> Next = memberOf(Child);
    if (!Next)
      return joinErrors(std::move(Failure), Next.takeError());
    All.push_back(*Next);
  }
  if (Failure)
    return Failure;
  return All;
}

// LLVM's ArchiveWriter would bring the IR and MC libraries with it, whose
// constructors every link would pay for.
std::string accel::packArchive(ArrayRef<Archive::Member> Members) {
  std::string Image = llvm::object::ArchiveMagic;
  auto Add = [&](const std::string &Name, StringRef Contents) {
    Image += llvm::formatv("{0,-16}{1,-12}{1,-6}{1,-6}{2,-8}{3,-10}`\n", Name,
                           0, 644, Contents.size());
    Image.append(Contents).append(Contents.size() % 2, '\n');
  };

  std::string LongNames;
  for (const Archive::Member &M : Members)
    LongNames.append(M.Name).append("/\n");
  Add("//", LongNames);
  size_t NameOffset = 0;
  for (const Archive::Member &M : Members) {
    Add("/" + std::to_string(NameOffset), M.Contents);
    NameOffset += M.Name.size() + 2;
  }
  return Image;
}
