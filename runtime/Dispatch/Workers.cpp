//===- Workers.cpp - Threads that help with copying -----------------------===//

#include "Dispatch/Workers.h"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <dirent.h>

using namespace accel;

cpu_set_t accel::processAffinity() {
  cpu_set_t All;
  CPU_ZERO(&All);
  sched_getaffinity(0, sizeof(All), &All);
  if (DIR *Tasks = opendir("/proc/self/task")) {
    while (const dirent *Task = readdir(Tasks)) {
      cpu_set_t One;
      auto Id = pid_t(std::strtol(Task->d_name, nullptr, 10));
      if (sched_getaffinity(Id, sizeof(One), &One) == 0)
        CPU_OR(&All, &All, &One);
    }
    closedir(Tasks);
  }
  return All;
}

int Workers::countFor(const cpu_set_t &Cpus) {
  // Twelve threads fill PCIe 5 in both directions.
  return std::clamp(CPU_COUNT(&Cpus), 1, 12);
}

Workers::Workers(const cpu_set_t &Cpus) {
  Threads.reserve(countFor(Cpus));
  // The program's signals must go to the program's threads. Faults are raised
  // where they happen, and the program may have a handler for those.
  sigset_t Blocked, Before;
  sigfillset(&Blocked);
  sigdelset(&Blocked, SIGSEGV);
  sigdelset(&Blocked, SIGBUS);
  pthread_sigmask(SIG_SETMASK, &Blocked, &Before);

  auto Serve = [](void *Self) -> void * {
    static_cast<Workers *>(Self)->serve();
    return nullptr;
  };
  for (int I = 1; I < countFor(Cpus); ++I) {
    pthread_t Thread;
    if (pthread_create(&Thread, nullptr, Serve, this) != 0)
      break;
    pthread_setaffinity_np(Thread, sizeof(Cpus), &Cpus);
    pthread_setname_np(Thread, "accel-pack");
    Threads.push_back(Thread);
  }
  pthread_sigmask(SIG_SETMASK, &Before, nullptr);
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

void Workers::forEach(size_t Count, const std::function<void(size_t)> &Task) {
  std::unique_lock Lock(Mutex);
  Current = &Task;
  Next = 0;
  End = Unfinished = Count;
  if (Count > 1)
    HasWork.notify_all();
  while (Next < End)
    runNext(Lock);
  AllDone.wait(Lock, [&] { return Unfinished == 0; });
}
