//===- PageCheck.cpp - Whether a registration still has a matrix's pages --===//
//
// A program that frees memory without unregistering it leaves the driver with
// the old pages, and so does one that drops pages of the pinned heap with
// madvise. Neither is seen to happen. So before an older registration is used,
// some bytes go to the device and back, and are compared with the host's.
//
// The sample is short runs along the diagonal, where even a sparse matrix has
// values. It ends at the last element, since it is the end of a heap that is
// given back to the system.
//
//===----------------------------------------------------------------------===//

#include "Transfer/PageCheck.h"

#include <atomic>
#include <cstring>

using namespace accel;

constexpr int64_t MaxRuns = 256, RunBytes = 64;
static_assert(MaxRuns * RunBytes <= Registrar::MaxReadBytes);

static Copy sampleOf(const MatrixRef &X) {
  const int64_t Size = sizeOf(X.Element);
  const int64_t Length = std::min(RunBytes / Size, X.Form.Rows);
  // A triangle's runs lie beside its diagonal, which may not be referred to.
  const int64_t LastRow =
      X.Form.Rows - Length - (X.Form.Referenced == Shape::Upper ? 1 : 0);
  const int64_t LastColumn =
      X.Form.Referenced == Shape::Lower ? LastRow - 1 : X.Form.Columns - 1;
  const bool IsFull = X.Form.Referenced == Shape::Full;
  const int64_t Down = IsFull ? LastRow : std::min(LastRow, LastColumn);
  const int64_t Across = IsFull ? LastColumn : Down;

  const int64_t ColumnStep = divideCeil(Across, MaxRuns - 1);
  const int64_t Steps =
      Across ? Across / ColumnStep
             : std::clamp<int64_t>(Down / Length, 1, MaxRuns - 1);
  const int64_t RowStep = IsFull ? Down / Steps : ColumnStep;
  const int64_t Pitch = (ColumnStep * X.Ld + RowStep) * Size;
  std::byte *Last = X.at(LastRow, LastColumn);
  const auto Width = size_t(Length * Size);
  if (Pitch < Length * Size || Pitch > INT32_MAX)
    return {Last, Width, 0, Width, Width, 1};
  return {Last - Steps * Pitch, size_t(Pitch), 0, Width, Width,
          size_t(Steps + 1)};
}

bool accel::arePagesCurrent(const MatrixRef &X, Registrar &Driver) {
  const Copy Runs = sampleOf(X.joined());
  auto RunAt = [&](size_t I) { return Runs.Host + I * Runs.HostPitch; };
  // Old and new pages of an output may well both be zero.
  if (!X.IsRead) {
    static std::atomic<uint32_t> Checks;
    const uint32_t Mark = 0x3f000000 + ++Checks % 0x800000;
    for (size_t I = 0; I < Runs.Count; ++I)
      for (size_t At = 0; At < Runs.Width; At += sizeof(Mark))
        std::memcpy(RunAt(I) + At, &Mark, sizeof(Mark));
  }
  const std::byte *Found = Driver.readThroughDevice(Runs);
  for (size_t I = 0; I < Runs.Count; ++I)
    if (std::memcmp(Found + I * Runs.Width, RunAt(I), Runs.Width) != 0)
      return false;
  return true;
}
