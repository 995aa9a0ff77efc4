//===- Machine.cpp - The state behind the simulated CUDA libraries --------===//

#include "Simulator/Machine.h"

#include <bit>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

using namespace accel::sim;

/// Null if it is unset or empty.
static const char *variable(const char *Name) {
  std::array<char, 64> Full{};
  std::snprintf(Full.data(), Full.size(), "CUDA_SIM_%s", Name);
  const char *Value = std::getenv(Full.data());
  return Value && *Value ? Value : nullptr;
}

long accel::sim::setting(const char *Name, long Default) {
  const char *Value = variable(Name);
  return Value ? std::strtol(Value, nullptr, 10) : Default;
}

thread_local CUstreamCaptureMode Machine::CaptureMode;

double cudaSimNow() { return Machine::get().Clock.now(); }

/// CUDA_SIM_CARD lists the devices' kinds, and the last stands for the rest.
static CardRates kindOf(long Device) {
  const char *Value = std::getenv("CUDA_SIM_CARD");
  std::string_view List = Value ? Value : H100.Key;
  for (; Device > 0 && List.find(',') != List.npos; --Device)
    List.remove_prefix(List.find(',') + 1);
  for (const CardRates &Card : Cards)
    if (List.substr(0, List.find(',')) == Card.Key)
      return Card;
  std::fprintf(stderr, "cuda-sim: CUDA_SIM_CARD names no known card\n");
  std::abort();
}

/// As in CUDA, the list ends before the first entry that is no device's number.
static std::vector<long> visibleDevices() {
  const char *List = std::getenv("CUDA_VISIBLE_DEVICES");
  std::vector<long> Visible;
  for (long Count = setting("DEVICES", 1); long(Visible.size()) < Count;) {
    char *End = nullptr;
    long Next = List ? std::strtol(List, &End, 10) : long(Visible.size());
    if (List && (End == List || Next < 0 || Next >= Count))
      break;
    Visible.push_back(Next);
    List = List ? End + (*End == ',') : nullptr;
  }
  return Visible;
}

Machine::Machine() : Random(setting("SEED", 1)) {
  for (long I : visibleDevices()) {
    CardRates Card = kindOf(I);
    Card.Capability = int(setting("CAPABILITY", Card.Capability));
    Card.DoubleFlops /= double(setting("THROTTLE", 1));
    // As on a node with four Grace-Hoppers.
    Contexts.push_back(
        {Timeline(Card),
         size_t(setting("MEMORY", long(Card.Memory) >> 20)) << 20,
         int(4 + 8 * I)});
  }
}

Machine &Machine::get() {
  static auto *Instance = new Machine;
  return *Instance;
}

CUresult Machine::reject(const char *Why, CUresult Code) {
  ++Rejected;
  std::fprintf(stderr, "cuda-sim: %s: %s\n", CurrentCall, Why);
  return Code;
}

CUresult Machine::call(const char *Name,
                       const std::function<CUresult()> &Body) try {
  if (Forked)
    return CUDA_ERROR_NOT_INITIALIZED;
  if (setting("STUB", 0))
    return CUDA_ERROR_STUB_LIBRARY;
  // A real driver needs a deep stack, and does not spare errno or the FPU.
  std::array<volatile char, 128 << 10> Deep;
  for (size_t I = Deep.size(); I > 0; I -= 4096)
    Deep[I - 1] = 0;
  volatile double Zero = Deep.back();
  [[maybe_unused]] volatile double Infinite = 1 / Zero;
  errno = ENOTTY;

  std::lock_guard Lock(Mutex);
  CurrentCall = Name;
  if (ShutDown)
    return reject("called during exit", CUDA_ERROR_DEINITIALIZED);
  if (++Calls == FailAt) {
    fail();
    return CUDA_ERROR_LAUNCH_FAILED;
  }
  if (Failed)
    return CUDA_ERROR_LAUNCH_FAILED;
  if (!Initialized && std::strcmp(Name, "cuInit") != 0 &&
      std::strcmp(Name, "cuDriverGetVersion") != 0)
    return reject("called before cuInit", CUDA_ERROR_NOT_INITIALIZED);
  std::string_view Call = Name;
  if (IsCapturing && CaptureMode != CU_STREAM_CAPTURE_MODE_RELAXED &&
      (Call.starts_with("cuMemAlloc") || Call == "cuEventQuery"))
    return reject("called during a capture",
                  CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  if (isNamedBy("CRASH_IN"))
    std::raise(SIGSEGV);
  while (isNamedBy("HANG_IN"))
    pause();
  return Body();
} catch (const std::bad_alloc &) {
  return CUDA_ERROR_OUT_OF_MEMORY;
}

/// After a passing error, work that has been queued goes on.
void Machine::fail() {
  if (setting("FAIL_ONCE", 0))
    return;
  Failed = true;
  for (CUstream_st &Stream : Streams)
    for (const CUstream_st::Task &Pending : Stream.Pending)
      if (Pending.Interrupt)
        Pending.Interrupt();
}

bool Machine::isNamedBy(const char *Variable) const {
  const char *Part = variable(Variable);
  return Part && std::strstr(CurrentCall, Part);
}

/// A driver has threads, which never end. It renames some of them.
static void startThreads() {
  auto Idle = [](void *Name) -> void * {
    if (Name)
      pthread_setname_np(pthread_self(), static_cast<char *>(Name));
    for (;;)
      pause();
  };
  sigset_t All, Before;
  sigfillset(&All);
  pthread_sigmask(SIG_SETMASK, &All, &Before);
  for (const char *Name : {"cuda00001400006", "cuda-EvtHandlr", {}})
    if (pthread_t Thread;
        pthread_create(&Thread, nullptr, Idle, const_cast<char *>(Name)) == 0)
      pthread_detach(Thread);
  pthread_sigmask(SIG_SETMASK, &Before, nullptr);
}

CUresult Machine::initialize() {
  if (long Error = setting("INIT_ERROR", 0))
    return CUresult(Error);
  if (Contexts.empty())
    return CUDA_ERROR_NO_DEVICE;
  if (Initialized.exchange(true))
    return CUDA_SUCCESS;
  auto InParent = [] {
    const std::lock_guard Lock(get().Mutex);
    for (auto &[Begin, Old] : get().Registered)
      Old.IsLostToFork = Old.Pins;
  };
  pthread_atfork(nullptr, InParent, [] { get().Forked = true; });
  dependOnExitOrder();
  startThreads();
  return CUDA_SUCCESS;
}

void Machine::dependOnExitOrder() {
  std::atexit([] {
    Machine &Self = get();
    if (Self.Forked)
      return;
    std::lock_guard Lock(Self.Mutex);
    Self.ShutDown = true;
    Self.CurrentCall = "exit";
    if (Self.DownloadsInFlight && Self.Calls >= Self.FailAt && Self.FailAt &&
        !Self.Failed)
      Self.reject("a download to registered memory was left to run");
    Self.writeStatistics();
  });
}

void Machine::writeStatistics() const {
  const char *Path = std::getenv("CUDA_SIM_STATISTICS");
  if (FILE *Out = Path ? std::fopen(Path, "w") : nullptr) {
    std::fprintf(
        Out,
        "{\"calls\": %ld, \"rejected\": %ld, \"allocations\": %llu, "
        "\"peak_device_bytes\": %zu, \"peak_pinned_bytes\": %zu, "
        "\"streams\": %zu, \"pages_moved\": %ld, \"registrations\": %ld, "
        "\"pinned_by_kernel\": %ld, \"still_registered\": %zu, "
        "\"pageable_bytes\": %zu, "
        "\"nanoseconds\": %.0f}\n",
        Calls, Rejected, Allocations, PeakDeviceBytes, PeakPinnedBytes,
        Streams.size(), PagesMoved, Registrations, PinnedByKernel,
        Registered.size(), PageableBytes, Clock.now() * 1e9);
    std::fclose(Out);
  }
}

CUcontext Machine::contextOf(CUdevice Device) {
  return size_t(Device) < Contexts.size() ? &Contexts[Device] : nullptr;
}

std::vector<CUcontext> &Machine::contextStack() {
  // Not a thread_local object, which exit would destroy before its handlers
  // run.
  static std::map<pthread_t, std::vector<CUcontext>> &Stacks =
      *new std::map<pthread_t, std::vector<CUcontext>>;
  return Stacks[pthread_self()];
}

CUcontext Machine::current() {
  std::vector<CUcontext> &Stack = contextStack();
  return !Stack.empty() && Stack.back()->Retained ? Stack.back() : nullptr;
}

void Machine::reset(CUcontext Context) {
  completeAll();
  for (auto Next = Mapped.begin(); Next != Mapped.end();)
    if (auto This = Next++; This->second.Context == Context)
      release(This->first, This->second.Kind == Memory::Pinned);
  for (auto Next = Registered.begin(); Next != Registered.end();)
    if (auto This = Next++; This->second.Context == Context)
      unregisterHost(This->first);
  ++Context->Epoch;
  Context->Default = nullptr;
}

static std::byte *mapPages(size_t Bytes, int Protection) {
  void *Address = mmap(nullptr, Bytes, Protection,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return Address == MAP_FAILED ? nullptr : static_cast<std::byte *>(Address);
}

CUresult Machine::allocate(Memory Kind, size_t Bytes, void *Result) {
  CUcontext Context = current();
  if (!Context)
    return reject("no context is current", CUDA_ERROR_INVALID_CONTEXT);
  if (Bytes == 0)
    return reject("the size is zero");
  bool IsPinned = Kind == Memory::Pinned;
  size_t &Used = IsPinned ? PinnedBytes : Context->Allocated;
  // CUDA_SIM_RIVAL is memory that another process takes after cuMemGetInfo.
  size_t Limit = IsPinned ? setting("PINNED", 1L << 20) << 20
                          : Context->Memory - (setting("RIVAL", 0) << 20);
  std::byte *Contents =
      Used + Bytes <= Limit ? mapPages(Bytes, PROT_READ | PROT_WRITE) : nullptr;
  if (!Contents)
    return CUDA_ERROR_OUT_OF_MEMORY;

  std::memset(Contents, 0xff, Bytes); // NaN, in either precision.
  std::byte *Address =
      Kind == Memory::Device ? mapPages(Bytes, PROT_NONE) : Contents;
  if (!Address)
    return munmap(Contents, Bytes), CUDA_ERROR_OUT_OF_MEMORY;
  Mapped[uintptr_t(Address)] = {Kind,    uintptr_t(Address), Bytes, Contents,
                                Context, ++Allocations};
  Used += Bytes;
  size_t &Peak = IsPinned ? PeakPinnedBytes : PeakDeviceBytes;
  Peak = std::max(Peak, Used);
  std::memcpy(Result, static_cast<void *>(&Address), sizeof(Address));
  return CUDA_SUCCESS;
}

CUresult Machine::release(uintptr_t Address, bool IsHost) {
  auto Found = Mapped.find(Address);
  if (Found == Mapped.end() || IsHost != (Found->second.Kind == Memory::Pinned))
    return reject("not the start of such an allocation");
  completeAll();
  const Allocation &A = Found->second;
  (IsHost ? PinnedBytes : A.Context->Allocated) -= A.Bytes;
  munmap(A.Contents, A.Bytes);
  if (A.Kind == Memory::Device)
    munmap(std::bit_cast<void *>(Address), A.Bytes);
  Mapped.erase(Found);
  return CUDA_SUCCESS;
}

const Allocation *Machine::find(uintptr_t Address, size_t Bytes) const {
  auto Found = Mapped.upper_bound(Address);
  if (Found == Mapped.begin())
    return nullptr;
  const auto &[Start, A] = *--Found;
  return Address + Bytes <= Start + A.Bytes ? &A : nullptr;
}

std::byte *Machine::resolve(uintptr_t Address, size_t Bytes) const {
  const Allocation *A = find(Address, Bytes);
  if (!A || A->Kind == Memory::Pinned || A->Context != current())
    return nullptr;
  return A->Contents + (Address - A->Address);
}

bool Machine::isHostMemory(uintptr_t Address) const {
  return current() && current()->Time.Rates.IsCoherent && !find(Address, 1);
}

static const uintptr_t PageBytes = sysconf(_SC_PAGESIZE);

bool Machine::isRemote(uintptr_t Address) const {
  auto Found = PageNodes.find(Address / PageBytes);
  return isHostMemory(Address) &&
         (migration() == Migration::NoEffect || Found == PageNodes.end() ||
          Found->second != current()->Node);
}

bool Machine::movePages(size_t Count, void **Pages, const int *Nodes,
                        int *Status) {
  std::lock_guard Lock(Mutex);
  CurrentCall = "move_pages";
  for (size_t I = 0; I < Count; ++I) {
    int &Node = PageNodes[uintptr_t(Pages[I]) / PageBytes];
    if (Nodes && std::ranges::count(Contexts, Nodes[I], &CUctx_st::Node) == 0)
      return reject("that is no card's node"), false;
    if (Nodes && migration() != Migration::PagesStay)
      PagesMoved += std::exchange(Node, Nodes[I]) != Nodes[I];
    Status[I] = Node;
  }
  return true;
}

CUstream Machine::createStream() {
  return &Streams.emplace_back(CUstream_st{current(), current()->Epoch});
}

CUevent Machine::createEvent() {
  return &Events.emplace_back(CUevent_st{current(), current()->Epoch});
}

template <class T> static T *ifLive(T *Handle, std::deque<T> &All) {
  bool Known =
      std::ranges::any_of(All, [&](const T &One) { return &One == Handle; });
  CUcontext Now = Machine::current();
  return Known && Now && Handle->Context == Now && Handle->Epoch == Now->Epoch
             ? Handle
             : nullptr;
}

CUstream Machine::checked(CUstream Stream) {
  if (CUcontext Context = current(); Context && !Stream)
    return Context->Default ? Context->Default
                            : Context->Default = createStream();
  return ifLive(Stream, Streams);
}

CUevent Machine::checked(CUevent Event) { return ifLive(Event, Events); }

void Machine::enqueue(CUstream Stream, Engine Which, double Seconds,
                      std::function<void()> Run) {
  Stream->ReadyAt = Stream->Context->Time.book(
      Which, Seconds, std::max(Stream->ReadyAt, Clock.now()));
  Stream->Pending.push_back({std::move(Run), {}});
}

/// Does one task: the first of \p Stream, or one that this has to wait for.
void Machine::step(CUstream Stream) {
  for (;;) {
    const CUevent_st &After = Stream->Pending.front().After;
    if (!After.Stream || After.Stream->Done >= After.Position)
      break;
    Stream = After.Stream;
  }
  if (Stream->Pending.front().Run)
    Stream->Pending.front().Run();
  Stream->Pending.pop_front();
  ++Stream->Done;
}

void Machine::complete(const CUevent_st &Point) {
  while (Point.Stream && Point.Stream->Done < Point.Position) {
    // Now and then another stream runs ahead.
    CUstream Other = &Streams[Random() % Streams.size()];
    step(Random() % 4 == 0 && !Other->Pending.empty() ? Other : Point.Stream);
  }
  Clock.advanceTo(Point.Time);
}

void Machine::completeAll() {
  for (CUstream_st &Stream : Streams)
    complete(Stream.end());
}
