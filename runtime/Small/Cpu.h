//===- Cpu.h - Which kernels this CPU can run -----------------------------===//
//
// __builtin_cpu_supports would bring a constructor from libgcc into the
// program, so the CPU is asked directly.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_SMALL_CPU_H
#define ACCEL_SMALL_CPU_H

#include "Small/Product.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace accel::small {

/// Whether the CPU has the instruction set Basic, and AVX-512, which is Best
/// where it exists.
struct CpuFeatures {
  bool HasBasic, HasAvx512;
};

#ifdef __aarch64__
inline constexpr Isa Basic = Isa::Neon, Best = Isa::Neon;

/// Linux's calling convention takes NEON for granted.
static inline CpuFeatures askCpu() { return {true, false}; }
#else
inline constexpr Isa Basic = Isa::Avx2, Best = Isa::Avx512;

static inline CpuFeatures askCpu() {
  auto Has = [](unsigned Word, unsigned Bits) { return (Word & Bits) == Bits; };
  unsigned Eax, Ebx, Ecx, Edx;
  if (!__get_cpuid(1, &Eax, &Ebx, &Ecx, &Edx) ||
      !Has(Ecx, bit_OSXSAVE | bit_AVX | bit_FMA) ||
      !__get_cpuid_count(7, 0, &Eax, &Ebx, &Ecx, &Edx))
    return {};

  // The registers are usable only if the operating system saves them.
  constexpr unsigned YmmState = 0x06, ZmmState = 0xe6;
  unsigned Saved;
  asm volatile("xgetbv" : "=a"(Saved), "=d"(Edx) : "c"(0));
  bool Avx2 = Has(Saved, YmmState) && Has(Ebx, bit_AVX2);
  return {Avx2, Avx2 && Has(Saved, ZmmState) &&
                    Has(Ebx, bit_AVX512F | bit_AVX512VL | bit_AVX512DQ)};
}
#endif

/// The same, as a weak symbol. A benchmark or a test can then link
/// another, to run the basic kernels on any CPU.
[[gnu::visibility("hidden")]] CpuFeatures cpuFeatures();

} // namespace accel::small

#endif // ACCEL_SMALL_CPU_H
