//===- WidthProbe.cpp - The integer width of a host routine ---------------===//
//
// LP64 and ILP64 libraries export the same names, so the routine itself is
// asked. With alpha = beta = 0, every routine sets C to zero. It is given a
// 2 x 2 matrix whose stride is 2^32 + 2. A 32-bit routine reads that as 2, and
// a 64-bit one finds the second column 2^32 elements further on, where another
// page is mapped for it. The call is valid at either width, and it needs no
// other symbol, so it also works for a static BLAS or a program's own.
//
//===----------------------------------------------------------------------===//

#include "Core/WidthProbe.h"

#include <cstring>
#include <memory>
#include <sys/mman.h>

using namespace accel;

constexpr size_t PageBytes = 4096;

namespace {

struct Unmap {
  void operator()(std::byte *Address) const { munmap(Address, PageBytes); }
};
using Page = std::unique_ptr<std::byte, Unmap>;

} // namespace

static Page mapPage(std::byte *Hint) {
  void *Address = mmap(Hint, PageBytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return Page(Address == MAP_FAILED ? nullptr
                                    : static_cast<std::byte *>(Address));
}

/// Maps two pages \p Distance apart, but not the span between them, which a
/// limit on address space would forbid.
static std::pair<Page, Page> mapPagesApart(int64_t Distance) {
  Page High = mapPage(nullptr);
  for (int Try = 0; High && Try < 32; ++Try) {
    std::byte *Wanted = High.get() - Distance;
    if (Page Low = mapPage(Wanted); Low.get() == Wanted)
      return {std::move(Low), std::move(High)};
    High = mapPage(High.get() - (Distance << Try % 8));
  }
  return {};
}

unsigned accel::probeIntegerBits(const HostRoutine &Host, const Call &Like) {
  int64_t Bytes = sizeOf(Like.Element);
  auto [Low, High] = mapPagesApart(Bytes << 32);
  if (!Low)
    return 0;
  // Whatever the type, these bytes are a small, normal, positive number.
  std::memset(Low.get(), 0x3f, PageBytes);
  std::memset(High.get(), 0x3f, PageBytes);

  Call Probe = Like;
  Probe.M = Probe.N = Probe.K = 2;
  Probe.Alpha = Probe.Beta = 0;
  Probe.Matrices[OpA] = Probe.Matrices[OpB] = {Low.get() + PageBytes / 2, 2};
  Probe.Matrices[OpC] = {Low.get(), (int64_t(1) << 32) + 2};
  Host(Probe);

  // The last element is in either triangle.
  auto WasCleared = [&](const Page &P) {
    return P.get()[3 * Bytes] == std::byte();
  };
  if (WasCleared(Low) == WasCleared(High))
    return 0;
  return WasCleared(Low) ? 32 : 64;
}
