//===- Vet.cpp - Telling BLAS from a namesake -----------------------------===//
//
// Some Fortran compilers call the routine `dgemm` or `DGEMM`, and so do many C
// programmers call a function of their own, such as dgemm(int n, double *a,
// ...). Reading sizes through that function's arguments would crash. Every
// Fortran BLAS routine starts with six addresses, of which the first two point
// to flags, so one call tells the two apart.
//
//===----------------------------------------------------------------------===//

#include "Thunk/Thunk.h"

#include <cstring>
#include <fcntl.h>
#include <unistd.h>

using namespace accel;

abi::Trust thunk::vet(const abi::Frame &Call) {
  // The kernel reports a bad address where a load would raise a signal.
  int Pipe[2];
  if (pipe2(Pipe, O_CLOEXEC) != 0)
    return abi::Trust::Unknown;
  const auto *Addresses = reinterpret_cast<const char *const *>(Call.Integers);
  bool Readable = true;
  for (int I = 0; I < 6 && Readable; ++I)
    Readable = write(Pipe[1], Addresses[I], 1) == 1;
  close(Pipe[0]);
  close(Pipe[1]);
  if (!Readable)
    return abi::Trust::Foreign;

  // A bad flag may be a mistake in a call to the real BLAS: judge the next one.
  for (int I = 0; I < 2; ++I)
    if (!*Addresses[I] || !strchr("NTCLRUntclru", *Addresses[I]))
      return abi::Trust::Unknown;
  return abi::Trust::Blas;
}
