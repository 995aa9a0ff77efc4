//===- LapackCheck.cpp - Every LAPACK routine against its contract --------===//
//
// Usage: lapack-check HOST [NAME=VALUE...]
//        lapack-check list
//
// Makes seeded random calls to whatever the process resolves a name to, with
// HOST loaded as its LAPACK, or for "linked" to what findRoutine returns.
// LapackCase.h says how a result is judged.
//
//   routines=LIST  names such as zheevd, or families such as syevd
//   except=LIST    those are left out
//   prefix, suffix, upper, bits  the spelling; LAPACKE_ chooses that interface
//   min, max       the sizes; stretch=N multiplies the larger of m and n
//   work=1         LAPACKE's _work forms
//   device=1       also what only accel promises: nothing beyond an array is
//                  read, work(1) is the query's, and A survives if it may
//   again=N        each call is repeated, with the same input at the same place
//   pinned=1       the matrix a is registered with CUDA
//   deficient=1    every matrix of an SVD or of gelsd is rank-deficient
//   input=KIND     singular, indefinite, nan, inf, huge, tiny, or complex on
//                  the diagonal
//   bad=ROLE       that argument is invalid; for "any", each in turn
//   zero=ROLE      that size is zero
//   overlap=1      B is A
//
// With any of the last four it judges nothing, and prints a digest of all that
// each call left, to be compared with that of a plain run.
//
//===----------------------------------------------------------------------===//

#include "LapackCase.h"

#include <cstdio>
#include <dlfcn.h>
#include <functional>
#include <span>

using namespace lapack;

extern "C" [[gnu::weak]] void *findRoutine(const char *Name);

/// The reference LAPACK's would end the program.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] void xerbla_(const char *Name,
                                                       const int *Position) {
  std::printf("xerbla: %.5s %d\n", Name, *Position);
}

std::map<std::string, std::string> lapack::Settings{
    {"seed", "1"},    {"cases", "10"}, {"min", "1"},    {"max", "40"},
    {"routines", ""}, {"prefix", ""},  {"suffix", "_"}, {"upper", "0"},
    {"bits", "32"},   {"work", "0"},   {"device", "0"}, {"input", ""},
    {"bad", ""},      {"zero", ""},    {"overlap", ""}, {"progress", "0"},
    {"stretch", "1"}, {"except", ""},  {"again", "0"},  {"deficient", "0"},
    {"pinned", "0"}};
std::mt19937 lapack::Random;

[[noreturn]] static void stop(const std::string &Why) {
  std::fprintf(stderr, "lapack-check: %s\n", Why.c_str());
  std::exit(2);
}

static bool isWanted(const Routine &R) {
  const std::string &Zero = Settings.at("zero");
  if ((!Zero.empty() && !R.takes(Zero)) ||
      (!Settings.at("overlap").empty() && !R.takes("b")))
    return false;
  auto IsIn = [&](const char *Setting) {
    std::string List = "," + Settings.at(Setting) + ",";
    return List.find("," + R.Name + ",") != List.npos ||
           List.find("," + R.Family + ",") != List.npos;
  };
  return (Settings.at("routines").empty() || IsIn("routines")) &&
         !IsIn("except");
}

static Call lookUp(const Routine &R) {
  Interface Api = !Settings.at("prefix").ends_with("LAPACKE_")
                      ? Interface::Fortran
                  : number("work") ? Interface::LapackeWork
                                   : Interface::Lapacke;
  std::string Name = R.Name + (Api == Interface::LapackeWork ? "_work" : "");
  if (number("upper"))
    std::ranges::transform(Name, Name.begin(), ::toupper);
  Name = Settings.at("prefix") + Name + Settings.at("suffix");
  void *Function = findRoutine ? findRoutine(Name.c_str())
                               : dlsym(RTLD_DEFAULT, Name.c_str());
  if (!Function)
    stop("there is no " + Name);
  return {R, Function, Api, number("bits") == 64};
}

static std::unique_ptr<Case> makeCase(const Call &Empty, long Index) {
  switch (Empty.R.In) {
  case Group::System:
    return makeSystemCase(Empty, Index);
  case Group::Triangular:
    return makeTriangularCase(Empty, Index);
  case Group::Eigen:
    return makeEigenCase(Empty, Index);
  case Group::Qr:
    return makeQrCase(Empty, Index);
  case Group::Svd:
    return makeSvdCase(Empty, Index);
  case Group::LeastSquares:
    return makeLeastSquaresCase(Empty, Index);
  }
  std::abort();
}

/// Prints how many calls and queries it made, and returns how many were wrong.
static long check(const Routine &R) {
  Call Empty = lookUp(R);
  std::vector<std::string> Spoilt{Settings.at("bad")};
  if (Spoilt[0] == "any") {
    Spoilt = R.Roles;
    std::erase(Spoilt, "ipiv");
    Spoilt.emplace_back("layout");
  }
  long Calls = 0, Queries = 0, Wrong = 0;
  for (const std::string &Role : Spoilt)
    for (long I = 0; I < number("cases"); ++I) {
      std::unique_ptr<Case> One = makeCase(Empty, I);
      One->prepare();
      if (Empty.passes("lwork")) {
        One->provideWorkspace();
        ++Queries;
      }
      if (!Role.empty() && !One->spoilArgument(Role))
        continue;
      Calls += 1 + number("again");
      Wrong += One->run() ? 0 : 1;
    }
  std::printf("made %s %ld %ld\n", R.Name.c_str(), Calls, Queries);
  return Wrong;
}

int main(int Argc, char **Argv) {
  if (Argc < 2)
    stop("usage: lapack-check HOST|linked|list [NAME=VALUE...]");
  for (std::string Word : std::span(Argv + 2, Argv + Argc)) {
    size_t Equals = Word.find('=');
    if (!Settings.contains(Word.substr(0, Equals)))
      stop("unknown setting " + Word);
    Settings[Word.substr(0, Equals)] = Word.substr(Equals + 1);
  }
  std::vector<Routine> Routines = allRoutines();
  std::erase_if(Routines, std::not_fn(isWanted));
  if (Routines.empty())
    stop("no routine is chosen");
  std::string_view Host = Argv[1];
  if (Host == "list") {
    for (const Routine &R : Routines)
      std::puts(R.Name.c_str());
    return 0;
  }
  if (Host != "linked" && !dlopen(Argv[1], RTLD_NOW | RTLD_GLOBAL))
    stop(dlerror());

  Random.seed(number("seed"));
  long Wrong = 0;
  for (const Routine &R : Routines) {
    if (number("progress"))
      std::fprintf(stderr, "checking %s\n", R.Name.c_str());
    Wrong += check(R);
  }
  std::printf("%zu routines, %ld calls wrong\n", Routines.size(), Wrong);
  return Wrong ? 1 : 0;
}
