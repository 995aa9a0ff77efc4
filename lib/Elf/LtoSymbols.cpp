//===- LtoSymbols.cpp - What an object of intermediate code defines -------===//
//
// Both compilers store a plain symbol table beside the code, for linkers. To
// read just that keeps LLVM's IR libraries, and their start-up time, out.
//
//===----------------------------------------------------------------------===//

#include "Elf/LtoSymbols.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/LLVMBitCodes.h"
#include "llvm/Bitstream/BitstreamReader.h"
#include "llvm/Object/ELF.h"
#include "llvm/Object/IRSymtab.h"

using namespace accel;
using llvm::expectedToOptional;

static Symbol definition(StringRef Name, bool IsWeak, bool IsInline,
                         bool IsFunction) {
  using namespace llvm::ELF;
  return {{.Type = uint8_t(IsFunction ? STT_FUNC : STT_OBJECT),
           .Binding = uint8_t(IsWeak ? STB_WEAK : STB_GLOBAL),
           .IsDefined = true,
           .IsInline = IsInline},
          Name.str(),
          ""};
}

/// Each entry is a name, a group's name, a kind and 13 more bytes. It does not
/// say what is a function, so an inline symbol is taken for shared data.
static void readGccTable(StringRef Table, SymbolFilter Keep,
                         std::vector<Symbol> &Found) {
  constexpr char Definition = 0, WeakDefinition = 1;
  while (!Table.empty()) {
    auto [Name, Rest] = Table.split('\0');
    bool IsInline = !Rest.starts_with(StringRef("", 1));
    Rest = Rest.split('\0').second;
    if (!Rest.empty() && (Rest[0] == Definition || Rest[0] == WeakDefinition) &&
        Keep(Name))
      Found.push_back(
          definition(Name, Rest[0] == WeakDefinition, IsInline, !IsInline));
    Table = Rest.substr(14);
  }
}

static std::vector<Symbol> gccDefinitions(const std::string &Aligned,
                                          SymbolFilter Keep) {
  std::vector<Symbol> Found;
  auto File = expectedToOptional(llvm::object::ELF64LEFile::create(Aligned));
  auto Sections = File ? expectedToOptional(File->sections()) : std::nullopt;
  if (!File || !Sections)
    return Found;
  for (const auto &S : *Sections)
    if (auto Name = expectedToOptional(File->getSectionName(S));
        Name && Name->starts_with(".gnu.lto_.symtab"))
      if (auto Table = expectedToOptional(File->getSectionContents(S)))
        readGccTable(llvm::toStringRef(*Table), Keep, Found);
  return Found;
}

/// The one record of the top-level block \p Id.
static StringRef findBlob(StringRef Bitcode, unsigned Id) {
  using llvm::BitstreamEntry;
  llvm::BitstreamCursor Cursor(Bitcode.substr(4));
  while (auto Entry = expectedToOptional(Cursor.advance())) {
    llvm::SmallVector<uint64_t> Fields;
    StringRef Blob;
    if (Entry->Kind == BitstreamEntry::Record)
      return expectedToOptional(Cursor.readRecord(Entry->ID, Fields, &Blob))
                 ? Blob
                 : "";
    if (Entry->Kind != BitstreamEntry::SubBlock ||
        errorToBool(Entry->ID == Id ? Cursor.EnterSubBlock(Id)
                                    : Cursor.SkipBlock()))
      break;
  }
  return "";
}

static std::vector<Symbol> llvmDefinitions(StringRef Bitcode,
                                           SymbolFilter Keep) {
  namespace storage = llvm::irsymtab::storage;
  StringRef Table = findBlob(Bitcode, llvm::bitc::SYMTAB_BLOCK_ID);
  StringRef Names = findBlob(Bitcode, llvm::bitc::STRTAB_BLOCK_ID);
  const auto *Header = reinterpret_cast<const storage::Header *>(Table.data());
  if (Table.size() < sizeof(*Header) ||
      Header->Version != storage::Header::kCurrentVersion ||
      Header->Symbols.Offset + Header->Symbols.Size * sizeof(storage::Symbol) >
          Table.size())
    return {};
  std::vector<Symbol> Found;
  for (const storage::Symbol &S : Header->Symbols.get(Table)) {
    auto Has = [&](unsigned Bit) { return (S.Flags >> Bit & 1) != 0; };
    StringRef Name = Names.substr(S.Name.Offset, S.Name.Size);
    if (Has(storage::Symbol::FB_global) &&
        !Has(storage::Symbol::FB_undefined) && Keep(Name))
      Found.push_back(definition(Name, Has(storage::Symbol::FB_weak),
                                 int(S.ComdatIndex) >= 0,
                                 Has(storage::Symbol::FB_executable)));
  }
  return Found;
}

std::vector<Symbol> accel::ltoDefinitions(StringRef Contents,
                                          SymbolFilter Keep) {
  return Contents.starts_with("BC\xc0\xde")
             ? llvmDefinitions(Contents, Keep)
             : gccDefinitions(Contents.str(), Keep);
}
