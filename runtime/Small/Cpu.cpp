//===- Cpu.cpp - Which kernels this CPU can run ---------------------------===//

#include "Small/Cpu.h"

[[gnu::weak]] accel::small::CpuFeatures accel::small::cpuFeatures() {
  return askCpu();
}
