// Multiplies once for each size among the arguments, or once at size 8.

#include "blas.h"

#include <stdlib.h>

int main(int Argc, char **Argv) {
  if (Argc == 1)
    multiply(8);
  for (int I = 1; I < Argc; ++I)
    multiply((INT)strtol(Argv[I], NULL, 10));
  return 0;
}
