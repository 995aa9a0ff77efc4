//===- Workers.h - Threads that help with copying -------------------------===//

#ifndef ACCEL_SUPPORT_WORKERS_H
#define ACCEL_SUPPORT_WORKERS_H

#include "Support/Rect.h"

#include <condition_variable>
#include <functional>
#include <mutex>
#include <pthread.h>
#include <sched.h>

namespace accel {

/// The bytes that a thread takes at a time. Handing out so many costs little,
/// and a transfer still has enough of them to keep all threads busy.
inline constexpr int64_t TaskBytes = 256 << 10;

class Workers {
public:
  /// How many threads, the caller among them, a process with \p Cores gets.
  static int countFor(int Cores);

  Workers(const cpu_set_t &Cpus, int Count);
  ~Workers();
  Workers(const Workers &) = delete;
  Workers &operator=(const Workers &) = delete;

  /// The caller is one of them.
  int64_t count() const { return int64_t(Threads.size()) + 1; }

  /// Runs \p Task for each index below \p Count, and takes part itself. It
  /// never waits for a thread that has yet to wake, and does without them
  /// while they are busy, so a task may call it too. It allocates nothing.
  template <class Function> void forEach(size_t Count, const Function &Task) {
    share(Count, std::cref(Task));
  }

  /// The same, for each of the pieces of \p Width that \p All is cut into.
  template <class Function>
  void forEachPiece(Range All, int64_t Width, const Function &Task) {
    forEach(divideCeil(All.size(), Width),
            [&](size_t I) { Task(pieceOf(All, Width, int64_t(I))); });
  }

private:
  void share(size_t Count, const std::function<void(size_t)> &Task);
  void serve();
  void runNext(std::unique_lock<std::mutex> &Lock);

  std::vector<pthread_t> Threads;
  std::mutex Mutex;
  std::condition_variable HasWork;
  std::condition_variable AllDone;
  const std::function<void(size_t)> *Current = nullptr;
  size_t Next = 0;
  size_t End = 0;
  size_t Unfinished = 0;
  bool Stopping = false;
};

} // namespace accel

#endif // ACCEL_SUPPORT_WORKERS_H
