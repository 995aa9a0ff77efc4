//===- Vet.cpp - Telling BLAS from a namesake -----------------------------===//
//
// Programs have functions of their own called dgemm(int n, double *a, ...), and
// subroutines called dsymm that symmetrise a matrix. Reading sizes through
// their arguments would crash. Every Fortran BLAS routine takes at least ten
// addresses, of which the first two point to flags, so one call tells the two
// apart.
//
//===----------------------------------------------------------------------===//

#include "Thunk/Thunk.h"

#include <cstring>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

using namespace accel;

static bool isFlag(char C) { return C && strchr("NTCLRUntclru", C); }
static bool isPrintable(char C) { return C >= ' ' && C <= '~'; }

int32_t thunk::vet(const abi::Frame &Call, int32_t Trust) {
  constexpr int FewestArguments = 10, MostDoubts = 16;
  auto Argument = [&](int I) {
    return __builtin_bit_cast(const char *,
                              I < abi::IntegerRegisters
                                  ? Call.Integers[I]
                                  : Call.Stack[I - abi::IntegerRegisters]);
  };

  // The kernel reports a bad address where a load would raise a signal. It is
  // asked directly, since a sanitizer would check what write is given.
  int Pipe[2];
  if (pipe2(Pipe, O_CLOEXEC) != 0)
    return Trust;
  int Readable = 0;
  while (Readable < FewestArguments &&
         syscall(SYS_write, Pipe[1], Argument(Readable), 1) == 1)
    ++Readable;
  close(Pipe[0]);
  close(Pipe[1]);

  // A caller of BLAS may pass null for an empty matrix, or get one flag wrong.
  if (Readable >= 5) {
    char First = *Argument(0), Second = *Argument(1);
    if ((isFlag(First) && isFlag(Second)) ||
        (Readable == FewestArguments && (isFlag(First) || isFlag(Second)) &&
         isPrintable(First) && isPrintable(Second)))
      return abi::IsBlas;
  }
  return Readable < 5 || Trust <= -MostDoubts ? abi::IsNamesake : Trust - 1;
}
