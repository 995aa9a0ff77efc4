//===- Profile.h - The rates of a machine ---------------------------------===//

#ifndef ACCEL_MODEL_PROFILE_H
#define ACCEL_MODEL_PROFILE_H

#include "Blas/Routine.h"

namespace accel {

/// The most that one process uses.
inline constexpr size_t MaxDevices = 16;

/// Rates are per second, and latencies in seconds. The defaults are those of a
/// middling data-centre device, and stand in until the real one is known.
struct Profile {
  double SingleFlops = 15e12;
  double DoubleFlops = 15e12;
  /// Bytes between pinned memory and the device, in one direction.
  double LinkRate = 25e9;
  double CopyLatency = 6e-6;
  double LaunchLatency = 8e-6;
  /// Bytes between the caller's memory and pinned memory, both ways together.
  double PackRate = 8e9;
  /// Bytes that the host fingerprints.
  double HashRate = 12e9;
  /// Bytes that kernels read and write in the device's memory.
  double MemoryRate = 1e12;
  /// How many times LinkRate both directions carry together, from 1 to 2.
  double Duplex = 2;
  /// Bytes of a result that the host adds to the caller's matrix.
  double AddRate = PackRate * AddingShare;
  /// Bytes that the driver pins and releases again.
  double RegisterRate = 10e9;
  /// What large GEMMs reach if the user has the vendor's library emulate double
  /// precision, and otherwise zero.
  double EmulatedFlops = 0;

  /// Adding reads two streams, where packing reads one.
  static constexpr double AddingShare = 0.6;

  double flops(Type T) const { return isDouble(T) ? DoubleFlops : SingleFlops; }
  /// Makes all of the host's passes over memory so many times as fast.
  void scaleHost(double Factor) {
    PackRate *= Factor;
    HashRate *= Factor;
    AddRate *= Factor;
  }
};

/// The host's BLAS.
struct HostProfile {
  double SingleFlops;
  double DoubleFlops;
  double MemoryRate;
  int Cores;

  double flops(Type T) const { return isDouble(T) ? DoubleFlops : SingleFlops; }

  /// The same on \p Usable cores.
  HostProfile on(int Usable) const {
    double Scale = double(Usable) / Cores;
    return {SingleFlops * Scale, DoubleFlops * Scale, MemoryRate * Scale,
            Usable};
  }
};

/// What loading the libraries, making a context and pinning memory are taken to
/// cost.
inline constexpr double StartUpSeconds = 1.0;

} // namespace accel

#endif // ACCEL_MODEL_PROFILE_H
