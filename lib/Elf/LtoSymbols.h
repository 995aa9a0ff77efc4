//===- LtoSymbols.h - What an object of intermediate code defines ---------===//

#ifndef ACCEL_ELF_LTOSYMBOLS_H
#define ACCEL_ELF_LTOSYMBOLS_H

#include "Elf/Module.h"

namespace accel {

/// The symbols that \p Contents, which is LLVM bitcode or an object compiled
/// by gcc -flto, defines for others. Empty if it is neither, or is damaged.
/// Their sizes are not known.
std::vector<Symbol> ltoDefinitions(StringRef Contents, SymbolFilter Keep);

} // namespace accel

#endif // ACCEL_ELF_LTOSYMBOLS_H
