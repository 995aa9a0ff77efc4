//===- ObjectWriter.h - Writing a small ELF64 object ----------------------===//

#ifndef ACCEL_ELF_OBJECTWRITER_H
#define ACCEL_ELF_OBJECTWRITER_H

#include "Support/Diagnostics.h"

#include "llvm/BinaryFormat/ELF.h"

namespace accel {

class ObjectWriter {
public:
  enum class SectionId : uint32_t { Undefined };
  enum class SymbolId : uint32_t {};

  explicit ObjectWriter(uint16_t Machine) : Machine(Machine) {}

  SectionId addSection(const Twine &Name, uint32_t Type, uint64_t Flags,
                       uint64_t Alignment, StringRef Contents);

  /// Adds a symbol that spans the section \p Where, or an undefined one.
  SymbolId addSymbol(const Twine &Name, SectionId Where, uint8_t Binding,
                     uint8_t Visibility, bool IsThreadLocal = false);

  void addRelocation(SectionId Where, uint64_t Offset, uint32_t Type,
                     SymbolId Target, int64_t Addend);

  /// The bytes of the object, which is little-endian.
  std::string finish() const;

private:
  struct Relocation {
    uint64_t Offset;
    uint32_t Type;
    SymbolId Target;
    int64_t Addend;
  };
  struct Section {
    std::string Name;
    llvm::ELF::Elf64_Shdr Header;
    std::string Contents;
    std::vector<Relocation> Relocations;
  };
  struct Symbol {
    std::string Name;
    llvm::ELF::Elf64_Sym Entry;
  };

  uint16_t Machine;
  // Entry 0 of each table is null.
  std::vector<Section> Sections{1};
  std::vector<Symbol> Symbols{1};
};

/// The bytes of \p Value.
template <class T> StringRef bytesOf(const T &Value) {
  return {reinterpret_cast<const char *>(&Value), sizeof(T)};
}

/// Pads \p Image to \p Alignment, appends \p Bytes and returns their offset.
uint64_t appendAligned(std::string &Image, StringRef Bytes, uint64_t Alignment);

} // namespace accel

#endif // ACCEL_ELF_OBJECTWRITER_H
