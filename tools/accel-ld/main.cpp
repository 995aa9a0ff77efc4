//===- main.cpp - The linker ----------------------------------------------===//

#include "Link/Linker.h"

using namespace accel;

int main(int Argc, char **Argv) {
  setToolName("accel-ld");
  Expected<Status> Result = runLinker(Argv[0], Strings(Argv + 1, Argv + Argc));
  if (!Result)
    return fail(Result.takeError());
  Result->propagate();
}
