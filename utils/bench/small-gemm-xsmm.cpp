// LIBXSMM as a contender, for C += A * B in real types.

#include "small-gemm.h"

#include <libxsmm.h>
#include <span>

extern "C" {
Repeat repeat, repeatKernel;
}

template <class Real> static void call(auto *Routine, const Gemm &G) {
  auto At = [](void *Address) { return static_cast<Real *>(Address); };
  Routine(&G.TransA, &G.TransB, &G.M, &G.N, &G.K, At(G.Alpha), At(G.A), &G.LdA,
          At(G.B), &G.LdB, At(G.Beta), At(G.C), &G.LdC);
}

/// As a replacement for GEMM, it looks its kernel up at each call.
void repeat(const Gemm *Calls, int Count, int Times) {
  while (Times--)
    for (const Gemm &G : std::span(Calls, Count))
      if (G.Type == 'd')
        call<double>(libxsmm_dgemm, G);
      else
        call<float>(libxsmm_sgemm, G);
}

/// A program that is written for LIBXSMM can look it up once.
void repeatKernel(const Gemm *Calls, int Count, int Times) {
  for (const Gemm &G : std::span(Calls, Count)) {
    const libxsmm_datatype Type =
        G.Type == 'd' ? LIBXSMM_DATATYPE_F64 : LIBXSMM_DATATYPE_F32;
    const libxsmm_gemmfunction Kernel = libxsmm_dispatch_gemm(
        libxsmm_create_gemm_shape(G.M, G.N, G.K, G.LdA, G.LdB, G.LdC, Type,
                                  Type, Type, Type),
        LIBXSMM_GEMM_FLAGS(G.TransA, G.TransB), LIBXSMM_GEMM_PREFETCH_NONE);
    libxsmm_gemm_param Operands{};
    Operands.a.primary = G.A;
    Operands.b.primary = G.B;
    Operands.c.primary = G.C;
    for (int I = 0; I < Times; ++I)
      Kernel(&Operands);
  }
}
