//===- main.cpp - The compiler wrappers -----------------------------------===//

#include "Driver/Compiler.h"

using namespace accel;

int main(int Argc, char **Argv) {
  Expected<Status> Result =
      runCompiler(Argv[0], Strings(Argv + 1, Argv + Argc));
  if (!Result)
    return fail(Result.takeError());
  Result->propagate();
}
