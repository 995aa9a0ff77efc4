//===- HostMemory.cpp - The rules for the host's end of a copy ------------===//

#include "Simulator/Machine.h"

#include <bit>
#include <unistd.h>

using namespace accel::sim;

Registration *Machine::registrationOf(uintptr_t Address, size_t Bytes) {
  auto Found = Registered.upper_bound(Address);
  if (Found != Registered.begin()) {
    Registration &Before = std::prev(Found)->second;
    if (Address < Before.Begin + Before.Bytes)
      return &Before;
  }
  return Found != Registered.end() && Found->first < Address + Bytes
             ? &Found->second
             : nullptr;
}

CUresult Machine::registerHost(uintptr_t Address, size_t Bytes,
                               unsigned Flags) {
  constexpr unsigned Known = CU_MEMHOSTREGISTER_PORTABLE |
                             CU_MEMHOSTREGISTER_DEVICEMAP |
                             CU_MEMHOSTREGISTER_READ_ONLY;
  if (!current())
    return reject("no context is current", CUDA_ERROR_INVALID_CONTEXT);
  if (Bytes == 0 || (Flags & ~Known))
    return reject("the range is empty, or a flag is not simulated");
  // These are refusals that a caller may meet without any mistake.
  const uintptr_t Page = sysconf(_SC_PAGESIZE), First = Address / Page * Page;
  const uintptr_t End = (Address + Bytes + Page - 1) / Page * Page;
  if (registrationOf(First, End - First))
    return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
  if (find(Address, 1) ||
      !Registration::isAccessible(Address, Bytes,
                                  !(Flags & CU_MEMHOSTREGISTER_READ_ONLY)))
    return CUDA_ERROR_INVALID_VALUE;
  if (PinnedBytes + Bytes > size_t(setting("PINNED", 1L << 20)) << 20)
    return CUDA_ERROR_OUT_OF_MEMORY;
  if (long Error = setting("REGISTER_ERROR", 0))
    return CUresult(Error);

  const bool Pins = !current()->Time.Rates.IsCoherent;
  const Registration &New =
      Registered.try_emplace(Address, Address, Bytes, Flags, current(), Pins)
          .first->second;
  ++Registrations;
  PinnedByKernel += New.isPinnedByKernel();
  PinnedBytes += Bytes;
  PeakPinnedBytes = std::max(PeakPinnedBytes, PinnedBytes);
  const auto MillisecondsPerGb = double(setting("REGISTER", 100));
  Clock.advanceTo(Clock.now() + double(Bytes) * MillisecondsPerGb / 1e12);
  return CUDA_SUCCESS;
}

CUresult Machine::unregisterHost(uintptr_t Address) {
  const auto Found = Registered.find(Address);
  if (Found == Registered.end())
    return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
  completeAll();
  PinnedBytes -= Found->second.Bytes;
  Registered.erase(Found);
  return CUDA_SUCCESS;
}

CUresult Machine::copy(const HostCopy &C, CUstream Stream) {
  const auto Host = std::bit_cast<uintptr_t>(C.Host);
  const size_t Span = C.HostPitch * (C.Count - 1) + C.Width;
  const Allocation *Own = find(Host, 1);
  if (Own && (Own->Kind == Memory::Device || !find(Host, Span)))
    return reject("the host range is device memory, or only partly pinned");
  const Registration *Through = registrationOf(Host, Span);
  if (Through &&
      (Host < Through->Begin || Host + Span > Through->Begin + Through->Bytes))
    return reject("the host range is not within one registration");
  if (Through && !C.IsUp && (Through->Flags & CU_MEMHOSTREGISTER_READ_ONLY))
    return reject("the host range is registered as read-only");
  // Other contexts take memory that is not portable for pageable.
  if (Through && Through->Context != Stream->Context &&
      !(Through->Flags & CU_MEMHOSTREGISTER_PORTABLE))
    Through = nullptr;
  PageableBytes += Own || Through ? 0 : C.Width * C.Count;

  const bool IsWatched = Through && !C.IsUp;
  DownloadsInFlight += IsWatched;
  enqueue(Stream, C.IsUp ? Engine::Upload : Engine::Download,
          Stream->Context->Time.Rates.copySeconds(C.Width, C.Count),
          [this, C, Through, IsWatched] {
            Through ? Through->run(C) : C.runByAddress();
            DownloadsInFlight -= IsWatched;
          });
  if (!C.IsUp)
    Stream->Pending.back().Interrupt = [C] { C.spoil(); };
  return CUDA_SUCCESS;
}
