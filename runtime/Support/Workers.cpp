//===- Workers.cpp - Threads that help with copying -----------------------===//

#include "Support/Workers.h"

#include "Support/Caller.h"
#include "Support/LastThread.h"

#include <algorithm>

using namespace accel;

int Workers::countFor(int Cores) {
  // Twelve threads fill PCIe 5 in both directions.
  return std::clamp(Cores, 1, 12);
}

Workers::Workers(const cpu_set_t &Cpus, int Count) {
  Threads.reserve(Count);
  const BlockedSignals ForProgram;
  auto Serve = [](void *Self) -> void * {
    static_cast<Workers *>(Self)->serve();
    return nullptr;
  };
  for (int I = 1; I < Count; ++I) {
    pthread_t Thread;
    if (pthread_create(&Thread, nullptr, Serve, this) != 0)
      break;
    pthread_setaffinity_np(Thread, sizeof(Cpus), &Cpus);
    pthread_setname_np(Thread, PackerName);
    Threads.push_back(Thread);
  }
}

Workers::~Workers() {
  {
    std::lock_guard Lock(Mutex);
    Stopping = true;
  }
  HasWork.notify_all();
  for (pthread_t Thread : Threads)
    pthread_join(Thread, nullptr);
}

void Workers::runNext(std::unique_lock<std::mutex> &Lock) {
  size_t Index = Next++;
  const auto &Task = *Current;
  Lock.unlock();
  Task(Index);
  Lock.lock();
  if (--Unfinished == 0)
    AllDone.notify_one();
}

void Workers::serve() {
  std::unique_lock Lock(Mutex);
  for (;;) {
    HasWork.wait(Lock, [&] { return Stopping || Next < End; });
    if (Stopping)
      return;
    runNext(Lock);
  }
}

void Workers::share(size_t Count, const std::function<void(size_t)> &Task) {
  std::unique_lock Lock(Mutex);
  if (Count <= 1 || Current) {
    Lock.unlock();
    for (size_t I = 0; I < Count; ++I)
      Task(I);
    return;
  }
  Current = &Task;
  Next = 0;
  End = Unfinished = Count;
  HasWork.notify_all();
  while (Next < End)
    runNext(Lock);
  AllDone.wait(Lock, [&] { return Unfinished == 0; });
  Current = nullptr;
}
