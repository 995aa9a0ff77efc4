//===- NextHost.cpp - The host routine of a linked thunk ------------------===//
//
// Only a thunk in an executable with a shared BLAS starts without its host. It
// has taken the routine's name, and the executable is first in the search
// order, so the next definition is the one that the plain link would reach.
//
//===----------------------------------------------------------------------===//

#include "Thunk/Thunk.h"

#include <dlfcn.h>

using namespace accel;

abi::Thunk *thunk::bindHost(abi::Thunk &T, const void *) {
  void *Host = T.Version ? dlvsym(RTLD_NEXT, T.Symbol, T.Version) : nullptr;
  if (!Host)
    Host = dlsym(RTLD_NEXT, T.Symbol);
  if (!Host)
    failToBind(T);
  store(T.Host, Host);
  return &T;
}
