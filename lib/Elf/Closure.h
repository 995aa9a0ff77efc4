//===- Closure.h - A module and the libraries that it will load -----------===//

#ifndef ACCEL_ELF_CLOSURE_H
#define ACCEL_ELF_CLOSURE_H

#include "Elf/Module.h"

namespace accel {

/// What a link knows about where libraries are, beyond what the loader does.
struct LinkSearch {
  /// The libraries on the link line, which are tried first.
  Strings Libraries;
  /// -rpath-link, which comes before the loader's path.
  Strings Preferred;
  /// -L, which comes after it.
  Strings Fallback;
  std::string Sysroot;
};

struct Closure {
  /// The root, and then its libraries in the order of symbol lookup.
  std::vector<Module> Modules;
  /// The needed names for which no library was found.
  Strings Missing;

  const Module &root() const { return Modules.front(); }
  ArrayRef<Module> libraries() const { return ArrayRef(Modules).drop_front(); }

  /// The first library that exports \p Name, or null.
  const Module *findExporter(StringRef Name) const;
};

/// Follows DT_NEEDED breadth first, searching as ld.so does. Nothing is run.
Closure loadClosure(Module Root, SymbolFilter Keep,
                    const LinkSearch &Link = {});

} // namespace accel

#endif // ACCEL_ELF_CLOSURE_H
