//===- Modules.h - The loaded modules, for the preloaded library ----------===//

#ifndef ACCEL_THUNK_MODULES_H
#define ACCEL_THUNK_MODULES_H

#include <cstddef>

#pragma GCC visibility push(hidden)

namespace accel::thunk {

/// A snapshot, in order of loading. The program is first.
class Modules {
public:
  Modules();
  ~Modules();
  Modules(const Modules &) = delete;
  Modules &operator=(const Modules &) = delete;

  size_t size() const { return Count; }
  const char *name(size_t Index) const { return List[Index].Name; }

  /// The module that holds \p Address, or the program if none does.
  size_t indexOf(const void *Address) const;

  /// The module that was opened, and brought this one with it. Its libraries
  /// are where the loader sought this one's symbols, after the global scope.
  size_t rootOf(size_t Index) const;

private:
  struct Entry {
    char *Name;
    size_t Begin;
    size_t End;
    /// The first module that needed it, or itself.
    size_t Parent;
  };
  struct Collector;

  Entry *List = nullptr;
  size_t Count = 0;
};

} // namespace accel::thunk

#pragma GCC visibility pop

#endif // ACCEL_THUNK_MODULES_H
