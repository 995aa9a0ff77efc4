//===- Archive.h - Reading and rewriting static libraries -----------------===//

#ifndef ACCEL_ELF_ARCHIVE_H
#define ACCEL_ELF_ARCHIVE_H

#include "Elf/Module.h"

#include "llvm/Support/MemoryBuffer.h"

namespace llvm::object {
class Archive;
} // namespace llvm::object

namespace accel {

class Archive {
public:
  struct Member {
    /// Its place in the archive. Names need not be unique.
    uint64_t Offset;
    StringRef Name;
    StringRef Contents;
  };

  /// Opens a regular or thin archive.
  static Expected<std::unique_ptr<Archive>> open(const Twine &Path);
  ~Archive();

  /// The members under which the index lists a symbol that \p Keep selects.
  Expected<std::vector<Member>> findDefiners(SymbolFilter Keep) const;

  Expected<std::vector<Member>> members() const;

private:
  Archive();

  std::unique_ptr<llvm::MemoryBuffer> File;
  std::unique_ptr<llvm::object::Archive> Parsed;
};

/// An archive of \p Members with no index, which suits --whole-archive only.
std::string packArchive(ArrayRef<Archive::Member> Members);

} // namespace accel

#endif // ACCEL_ELF_ARCHIVE_H
