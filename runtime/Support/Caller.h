//===- Caller.h - Shielding the calling thread from vendors' code ---------===//
//
// Device work runs on the thread that called BLAS. Handing it to another would
// deadlock a call from a constructor, where the caller holds the lock that
// dlopen needs.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_SUPPORT_CALLER_H
#define ACCEL_SUPPORT_CALLER_H

#include <cerrno>
#include <cfenv>
#include <csignal>
#include <functional>

namespace accel {

/// While in scope, floating-point traps are off. Afterwards they, the other
/// floating-point modes and errno are as they were.
class CallerState {
public:
  CallerState() {
    std::fegetenv(&Environment);
    std::fesetenv(FE_DFL_ENV);
  }
  ~CallerState() {
    std::fesetenv(&Environment);
    errno = Errno;
  }
  CallerState(const CallerState &) = delete;
  CallerState &operator=(const CallerState &) = delete;

private:
  int Errno = errno;
  std::fenv_t Environment{};
};

/// The program's signals must go to the program's threads. A thread that is
/// started while this is in scope takes none but faults, which are raised where
/// they happen, and for which the program may have a handler.
class BlockedSignals {
public:
  BlockedSignals();
  ~BlockedSignals();
  BlockedSignals(const BlockedSignals &) = delete;
  BlockedSignals &operator=(const BlockedSignals &) = delete;

private:
  sigset_t Before{};
};

/// Whether the calling thread's arithmetic rounds to nearest.
bool roundsToNearest();

/// Runs \p Work, which must not throw, on this thread: on its own stack if that
/// has room for a driver, and otherwise on a larger one. Returns false if there
/// is no memory for that.
bool runWithAmpleStack(const std::function<void()> &Work);
/// The same for work that may throw std::bad_alloc, as this does if it fails.
void needAmpleStack(const std::function<void()> &Work);

} // namespace accel

#endif // ACCEL_SUPPORT_CALLER_H
