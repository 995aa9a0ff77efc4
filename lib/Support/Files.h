//===- Files.h - Paths, small files and scratch space ---------------------===//

#ifndef ACCEL_SUPPORT_FILES_H
#define ACCEL_SUPPORT_FILES_H

#include "Support/Diagnostics.h"

#include "llvm/Support/MemoryBuffer.h"

namespace accel {

/// The value of an environment variable, or empty.
StringRef environment(const char *Name);

/// The parts of a list such as PATH. Empty parts are kept.
Strings splitPathList(StringRef List);

std::string joinPath(StringRef Directory, const Twine &Name);

/// \p Path with its symbolic links resolved, or unchanged if that fails.
std::string realPath(const Twine &Path);

bool isSameFile(const Twine &X, const Twine &Y);

/// The path of the running program.
const std::string &selfPath();

/// A path within the tree in which the running program is installed.
std::string installedPath(const Twine &Relative);

/// Maps a regular file. Anything else is an error, since reading may block.
Expected<std::unique_ptr<llvm::MemoryBuffer>> readFile(const Twine &Path);

Error writeFile(const Twine &Path, StringRef Contents);

/// A temporary directory, made at first use and removed with its contents.
class Scratch {
public:
  Scratch() = default;
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch();

  /// Writes a new file whose name ends in \p Name, and returns its path.
  Expected<std::string> add(StringRef Name, StringRef Contents);

private:
  std::string Root;
  unsigned Count = 0;
};

} // namespace accel

#endif // ACCEL_SUPPORT_FILES_H
