//===- Record.h - What a link caught and missed ---------------------------===//
//
// accel-ld keeps this in an ELF note, as JSON, and users keep their binaries.
// A member may be added, but none changed or removed without a new format
// number. docs/reports.md describes the format.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_LINK_RECORD_H
#define ACCEL_LINK_RECORD_H

#include "Support/Diagnostics.h"

#include "llvm/Support/JSON.h"

namespace accel {

/// How a thunk is put between a routine and its callers.
enum class Method : uint8_t {
  /// The executable defines and exports the name, and finds the shared BLAS at
  /// run time. This also catches the calls that its libraries make.
  Interpose,
  /// The static definition gets another name, and the thunk takes its place.
  Rename,
  /// A library's references go, by --wrap, to a hidden thunk.
  Wrap,
  /// The linker cannot get between the two. Only the pass's hooks do.
  Hook,
};

StringRef nameOf(Method How);

struct Caught {
  std::string Symbol;
  Method How = Method::Interpose;
  /// The library or object whose routine serves the calls that stay on the
  /// host. Empty if the link leaves that to whoever loads the output.
  std::string Host;
  /// Whether small calls go to accel's own kernels.
  bool HasKernel = false;
};

struct Missed {
  Strings Symbols;
  /// The module whose calls are missed.
  std::string Where;
  std::string Why;
  std::string Remedy;
  /// Whether accel run would catch them, if that is known.
  std::optional<bool> IsCaughtByRun{};
};

struct Record {
  std::vector<Caught> Catches;
  std::vector<Missed> Misses;
  Strings Repairs;
  /// The width that the output gives ScaLAPACK, or zero.
  int64_t ScalapackPanel = 0;
  bool HasPinnedHeap = false;

  const Caught *find(StringRef Symbol) const;
  /// Adds \p New, to an entry with the same cause if there is one.
  void miss(Missed New);

  std::string serialize() const;
  static Expected<Record> parse(StringRef Text);
};

/// A JSON string, even if \p Text is a file name that is not UTF-8.
llvm::json::Value jsonText(StringRef Text);
llvm::json::Value jsonTexts(ArrayRef<std::string> Texts);

llvm::json::Value toJSON(const Caught &C);
llvm::json::Value toJSON(const Missed &M);

} // namespace accel

#endif // ACCEL_LINK_RECORD_H
