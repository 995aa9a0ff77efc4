//===- Registration.cpp - Host memory that has been registered ------------===//

#include "Simulator/Registration.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

#ifdef ACCEL_HAVE_LIBURING
#include <liburing.h>
#endif

using namespace accel::sim;

void HostCopy::runByAddress() const {
  for (size_t I = 0; I < Count; ++I) {
    std::byte *OnHost = Host + I * HostPitch;
    std::byte *OnDevice = Device + I * DevicePitch;
    std::memcpy(IsUp ? OnDevice : OnHost, IsUp ? OnHost : OnDevice, Width);
  }
}

void HostCopy::spoil() const {
  for (size_t I = 0; I < Count; ++I)
    std::memset(IsUp ? Device + I * DevicePitch : Host + I * HostPitch, 0xff,
                (Width + 1) / 2);
}

#ifdef ACCEL_HAVE_LIBURING
/// Bytes pass between the fixed buffers and the device through a memory file.
class Registration::FixedBuffers {
public:
  FixedBuffers(uintptr_t Begin, size_t Bytes) : Begin(Begin) {
    std::vector<iovec> Buffers;
    for (size_t At = 0; At < Bytes; At += MaxBuffer)
      Buffers.push_back(
          {std::bit_cast<void *>(Begin + At), std::min(MaxBuffer, Bytes - At)});
    HasRing = File >= 0 && io_uring_queue_init(Depth, &Ring, 0) == 0;
    IsReady = HasRing && io_uring_register_buffers(&Ring, Buffers.data(),
                                                   Buffers.size()) == 0;
  }
  ~FixedBuffers() {
    if (HasRing)
      io_uring_queue_exit(&Ring);
    close(File);
  }

  void run(const HostCopy &C) {
    const size_t Bytes = C.Width * C.Count;
    void *Mapped = ftruncate(File, off_t(Bytes)) != 0
                       ? MAP_FAILED
                       : mmap(nullptr, Bytes, PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_POPULATE, File, 0);
    require(Mapped != MAP_FAILED);
    HostCopy Between = C;
    Between.Host = static_cast<std::byte *>(Mapped);
    Between.HostPitch = C.Width;
    if (!C.IsUp)
      Between.runByAddress();
    for (size_t I = 0; I < C.Count; ++I)
      queue(C.Host + I * C.HostPitch, C.Width, I * C.Width, C.IsUp);
    finish();
    if (C.IsUp)
      Between.runByAddress();
    munmap(Mapped, Bytes);
  }

  bool IsReady = false;

private:
  static constexpr size_t MaxBuffer = 1 << 30;
  static constexpr unsigned Depth = 256;

  static void require(bool Holds) {
    if (Holds)
      return;
    std::fputs("cuda-sim: io_uring has failed to move pinned pages\n", stderr);
    std::abort();
  }

  void queue(std::byte *Host, size_t Bytes, size_t Offset, bool IsUp) {
    while (Bytes) {
      const size_t At = std::bit_cast<uintptr_t>(Host) - Begin;
      const size_t Part = std::min(Bytes, MaxBuffer - At % MaxBuffer);
      io_uring_sqe *Request = io_uring_get_sqe(&Ring);
      if (IsUp)
        io_uring_prep_write_fixed(Request, File, Host, Part, Offset,
                                  int(At / MaxBuffer));
      else
        io_uring_prep_read_fixed(Request, File, Host, Part, Offset,
                                 int(At / MaxBuffer));
      io_uring_sqe_set_data64(Request, Part);
      if (++Queued == Depth)
        finish();
      Host += Part;
      Offset += Part;
      Bytes -= Part;
    }
  }

  void finish() {
    require(io_uring_submit(&Ring) == int(Queued));
    for (; Queued; --Queued) {
      io_uring_cqe *Done = nullptr;
      while (io_uring_wait_cqe(&Ring, &Done) == -EINTR) {
      }
      require(Done && Done->res == int(Done->user_data));
      io_uring_cqe_seen(&Ring, Done);
    }
  }

  const uintptr_t Begin;
  const int File = memfd_create("cuda-sim", MFD_CLOEXEC);
  io_uring Ring{};
  bool HasRing = false;
  unsigned Queued = 0;
};
#else
class Registration::FixedBuffers {
public:
  FixedBuffers(uintptr_t, size_t) {}
  void run(const HostCopy &) {}

  bool IsReady = false;
};
#endif

Registration::Registration(uintptr_t Begin, size_t Bytes, unsigned Flags,
                           CUcontext Context, bool Pins)
    : Begin(Begin), Bytes(Bytes), Flags(Flags), Context(Context), Pins(Pins) {
  if (Pins)
    Pages = std::make_unique<FixedBuffers>(Begin, Bytes);
  if (Pages && !Pages->IsReady)
    Pages.reset();
}

Registration::~Registration() = default;

bool Registration::isAccessible(uintptr_t Begin, size_t Bytes, bool ToWrite) {
  const uintptr_t End = Begin + Bytes;
  std::ifstream Maps("/proc/thread-self/maps");
  for (std::string Line; Begin < End && std::getline(Maps, Line);) {
    char *Rest = nullptr;
    const uintptr_t From = std::strtoull(Line.c_str(), &Rest, 16);
    const uintptr_t To = std::strtoull(Rest + 1, &Rest, 16);
    if (From <= Begin && Begin < To && Rest[1] == 'r' &&
        (!ToWrite || Rest[2] == 'w'))
      Begin = To;
  }
  return Begin >= End;
}

void Registration::run(const HostCopy &C) const {
  if (IsLostToFork && C.IsUp)
    C.spoil();
  if (!IsLostToFork)
    Pages ? Pages->run(C) : C.runByAddress();
}
