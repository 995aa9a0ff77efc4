// BLAS calls from C, with sizes that the compiler cannot know.

#include "small-gemm.h"

typedef void Routine(const char *, const char *, const int *, const int *,
                     const int *, const void *, const void *, const int *,
                     const void *, const int *, const void *, void *,
                     const int *);
Routine sgemm_, dgemm_, cgemm_, zgemm_;

#define ARGUMENTS(G)                                                           \
  &(G)->TransA, &(G)->TransB, &(G)->M, &(G)->N, &(G)->K, (G)->Alpha, (G)->A,   \
      &(G)->LdA, (G)->B, &(G)->LdB, (G)->Beta, (G)->C, &(G)->LdC

void repeat(const struct Gemm *Calls, int Count, int Times) {
  while (Times--)
    for (const struct Gemm *G = Calls; G < Calls + Count; ++G) {
      if (G->Type == 'd')
        dgemm_(ARGUMENTS(G));
      else if (G->Type == 's')
        sgemm_(ARGUMENTS(G));
      else if (G->Type == 'c')
        cgemm_(ARGUMENTS(G));
      else
        zgemm_(ARGUMENTS(G));
    }
}
