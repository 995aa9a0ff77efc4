//===- Target.h - What is installed for an architecture -------------------===//

#ifndef ACCEL_LINK_TARGET_H
#define ACCEL_LINK_TARGET_H

#include "Elf/Module.h"

namespace accel {

/// The archive of templates, and of the code that thunks call.
std::string thunkLibraryFor(Architecture Arch);
std::string heapLibraryFor(Architecture Arch);

/// The directory that thunks are told to find the runtime in.
std::string runtimeDirectoryFor(Architecture Arch);

struct Lack {
  std::string What;
  std::string Remedy;
};

/// Nothing if the thunks for \p Arch, which accel supports, are installed.
std::optional<Lack> lackOfThunks(Architecture Arch);

} // namespace accel

#endif // ACCEL_LINK_TARGET_H
