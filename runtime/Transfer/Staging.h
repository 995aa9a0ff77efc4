//===- Staging.h - Host memory for a solver's result or backup ------------===//

#ifndef ACCEL_TRANSFER_STAGING_H
#define ACCEL_TRANSFER_STAGING_H

#include <cstddef>
#include <cstdint>

namespace accel {

/// Pageable memory, whose contents may be anything.
class Staging {
public:
  /// Throws std::bad_alloc unless the node has so much to spare for each of
  /// \p Ranks.
  Staging(int64_t Bytes, int Ranks);
  ~Staging();
  Staging(const Staging &) = delete;
  Staging &operator=(const Staging &) = delete;

  std::byte *data() const { return Memory; }

private:
  const int64_t Bytes;
  std::byte *Memory = nullptr;
  /// Zero if the memory is from malloc.
  int64_t Mapped = 0;
};

} // namespace accel

#endif // ACCEL_TRANSFER_STAGING_H
