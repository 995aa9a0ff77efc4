//===- Execution.h - Running a job on its cards ---------------------------===//

#ifndef ACCEL_DISPATCH_EXECUTION_H
#define ACCEL_DISPATCH_EXECUTION_H

#include "Core/Trace.h"
#include "Dispatch/Card.h"

namespace accel {

/// Runs \p Work, for whose parts \p Leases have been taken on \p Cards, on the
/// calling thread. Nothing has been done unless the result is Ready. Throws
/// DeviceError.
Engine::Outcome execute(Job &Work, std::span<Card *const> Cards,
                        std::span<const Card::Lease> Leases, bool IsAlone,
                        Workers &Threads, Trace &Timeline);

} // namespace accel

#endif // ACCEL_DISPATCH_EXECUTION_H
