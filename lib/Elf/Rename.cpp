//===- Rename.cpp - Moving a definition to another name -------------------===//
//
// The tables that grow are written again at the end of the file. Every section
// and symbol keeps its index, so nothing else in the object has to change.
//
//===----------------------------------------------------------------------===//

#include "Elf/Rename.h"

#include "Elf/ObjectWriter.h"

#include "llvm/Object/ELF.h"

using namespace accel;
using namespace llvm::ELF;
using llvm::object::ELF64LE;

namespace {

class Renamer {
public:
  explicit Renamer(StringRef Contents) : Original(Contents), Image(Contents) {}
  Expected<std::string> run(StringRef From, StringRef To);

private:
  template <class T>
  void overwrite(const T &Old, const T &New, int64_t Moved = 0) {
    int64_t Offset = reinterpret_cast<const char *>(&Old) - Original.data();
    Image.replace(Offset + Moved, sizeof(T), bytesOf(New));
  }

  /// Appends \p Bytes to a section, and returns how far the section has moved.
  int64_t extend(const ELF64LE::Shdr &Section, StringRef Bytes);

  const std::string Original; ///< A copy, for its alignment.
  std::string Image;
};

} // namespace

int64_t Renamer::extend(const ELF64LE::Shdr &Section, StringRef Bytes) {
  ELF64LE::Shdr New = Section;
  New.sh_offset = appendAligned(
      Image, StringRef(Original).substr(Section.sh_offset, Section.sh_size), 8);
  Image += Bytes;
  New.sh_size += Bytes.size();
  overwrite(Section, New);
  return int64_t(New.sh_offset - Section.sh_offset);
}

Expected<std::string> Renamer::run(StringRef From, StringRef To) {
  auto File = llvm::object::ELF64LEFile::create(Original);
  if (!File)
    return File.takeError();
  ArrayRef<ELF64LE::Shdr> Sections;
  if (Error E = File->sections().moveInto(Sections))
    return E;
  auto SectionOfType = [&](uint32_t Type) {
    return llvm::find_if(Sections, [&](auto &S) { return S.sh_type == Type; });
  };
  const ELF64LE::Shdr *Table = SectionOfType(SHT_SYMTAB);
  if (Table == Sections.end())
    return makeError("it has no symbol table");
  ArrayRef<ELF64LE::Sym> Symbols;
  StringRef Names;
  if (Error E = File->symbols(Table).moveInto(Symbols))
    return E;
  if (Error E = File->getLinkAsStrtab(*Table).moveInto(Names))
    return E;
  const ELF64LE::Sym *Old = llvm::find_if(Symbols, [&](const ELF64LE::Sym &S) {
    return S.isExternal() && S.isDefined() &&
           llvm::expectedToOptional(S.getName(Names)) == From;
  });
  if (Old == Symbols.end())
    return makeError("it does not define " + From);

  ELF64LE::Sym Definition = *Old, Reference{};
  Definition.st_name = Names.size();
  Definition.setVisibility(STV_HIDDEN);
  Reference.st_name = Old->st_name;
  Reference.setBindingAndType(STB_GLOBAL, STT_NOTYPE);
  extend(Sections[Table->sh_link], (To + Twine('\0')).str());
  overwrite(*Old, Reference, extend(*Table, bytesOf(Definition)));

  // An object with over 65,279 sections keeps their indices in a second table.
  if (const auto *Wide = SectionOfType(SHT_SYMTAB_SHNDX);
      Wide != Sections.end()) {
    auto Indices = File->getSHNDXTable(*Wide);
    if (!Indices)
      return Indices.takeError();
    const ELF64LE::Word &Index = (*Indices)[Old - Symbols.data()];
    overwrite(Index, ELF64LE::Word(SHN_UNDEF), extend(*Wide, bytesOf(Index)));
  }
  return std::move(Image);
}

Expected<std::string> accel::renameDefinition(StringRef Contents,
                                              StringRef From, StringRef To) {
  return Renamer(Contents).run(From, To);
}
