// This takes the place of Small/Cpu.cpp in a link, so that a CPU with AVX-512
// runs the kernels for AVX2.

#include "Small/Cpu.h"

accel::small::CpuFeatures accel::small::cpuFeatures() {
  return {askCpu().HasBasic, false};
}
