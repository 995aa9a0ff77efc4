//===- Level3Check.cpp - Every routine against a reference BLAS -----------===//
//
// Usage: level3-check HOST REFERENCE [NAME=VALUE...]
//
// Makes seeded random calls to whatever the process resolves a name to, with
// HOST loaded as its BLAS, and compares each with REFERENCE's Fortran routine.
// The operands are hostile: NaN wherever BLAS must not look, inputs read-only,
// the last element against an unmapped page, and sometimes unmapped pages
// between the columns. holes=0 maps those, for a host that reads a little too
// far. pinned=1 registers the operands with CUDA.
//
//===----------------------------------------------------------------------===//

#include "Blas/Routine.h"
#include "PinnedPages.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <sys/mman.h>
#include <tuple>
#include <unistd.h>

using namespace accel;
using Complex = std::complex<double>;

static std::map<std::string, std::string> Settings{
    {"seed", "1"},     {"cases", "10"}, {"min", "1"},    {"max", "40"},
    {"routines", ""},  {"prefix", ""},  {"suffix", "_"}, {"upper", "0"},
    {"bits", "32"},    {"alpha", ""},   {"beta", ""},    {"holes", "1"},
    {"progress", "0"}, {"pinned", "0"}};
static std::mt19937 Random;
static const long Page = sysconf(_SC_PAGESIZE);

static long number(const char *Name) { return std::stol(Settings.at(Name)); }
static long pick(long Low, long High) {
  return Low + long(Random() % (High - Low + 1));
}
static double uniform() { return double(Random()) / 0x1p31 - 1; }

namespace {

class Matrix {
public:
  Matrix(Type Element, long Rows, long Columns, bool RowMajor, bool Hostile)
      : Element(Element), Rows(Rows), Columns(Columns), RowMajor(RowMajor) {
    long Size = sizeOf(Element), Length = RowMajor ? Columns : Rows;
    long Count = std::max(RowMajor ? Rows : Columns, 1L);
    long Whole = (Length * Size / Page + 1) * Page;
    HasHoles = Hostile && number("holes") && pick(0, 3) == 0;
    Ld = HasHoles
             ? (Whole + Page) / Size
             : std::max(Length, 1L) + (Hostile ? pick(0, 1) * pick(1, 9) : 0);
    long Used = (Ld * (Count - 1) + Length) * Size;
    long Slack = Hostile && isComplex(Element) ? pick(0, 1) * Size / 2 : 0;
    Bytes = (Used / Page + 3) * Page;
    Base = static_cast<char *>(mmap(nullptr, Bytes, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    std::memset(Base, 0xff, Bytes);
    if (Hostile && number("pinned"))
      Pinned.emplace(Base, Bytes);
    Data = Base + Bytes - Page - Used - Slack;
    for (long I = HasHoles ? 0 : Count - 1; I < Count && number("holes"); ++I)
      Holes.push_back(Data + (I * Ld + Length) * Size + Slack);
    protect(PROT_READ | PROT_WRITE);
  }
  ~Matrix() {
    Pinned.reset();
    munmap(Base, Bytes);
  }
  Matrix(const Matrix &) = delete;

  void protect(int Access) {
    mprotect(Base, Bytes, Access);
    for (char *Hole : Holes)
      mprotect(Hole, Page, PROT_NONE);
  }

  char *at(long I, long J) const {
    return Data + (RowMajor ? I * Ld + J : J * Ld + I) * sizeOf(Element);
  }
  Complex get(long I, long J) const {
    std::complex<float> Narrow;
    Complex Wide;
    std::memcpy(isDouble(Element) ? (void *)&Wide : &Narrow, at(I, J),
                sizeOf(Element));
    return isDouble(Element) ? Wide : Complex(Narrow);
  }
  void set(long I, long J, Complex Wide) const {
    std::complex<float> Narrow(Wide);
    std::memcpy(at(I, J), isDouble(Element) ? (void *)&Wide : &Narrow,
                sizeOf(Element));
  }

  /// Whether all is still as it was made, once the elements have been wiped.
  bool isBlank() {
    mprotect(Base, Bytes, PROT_READ);
    return std::all_of(Base, Base + Bytes,
                       [](char C) { return C == char(0xff); });
  }

  Type Element;
  long Rows, Columns, Ld;
  char *Data;

private:
  bool RowMajor, HasHoles;
  char *Base;
  long Bytes;
  std::vector<char *> Holes;
  std::optional<PinnedPages> Pinned;
};

struct Case {
  const Routine &R;
  std::map<Arg, char> Flags{};
  std::map<Arg, long> Sizes{};
  std::map<Arg, Complex> Scalars{};

  char flag(Arg Role) const {
    return Flags.contains(Role) ? Flags.at(Role) : '\0';
  }
  long depth() const;
  std::pair<long, long> shape(Arg X) const;
  bool inTriangle(long I, long J) const {
    return flag(Arg::Uplo) == 'U' ? I <= J : I >= J;
  }
};

using Operands = std::map<Arg, std::unique_ptr<Matrix>>;

} // namespace

long Case::depth() const {
  return Sizes.at(!isSided(R.Kind)         ? Arg::K
                  : flag(Arg::Side) == 'L' ? Arg::M
                                           : Arg::N);
}

std::pair<long, long> Case::shape(Arg X) const {
  long N = Sizes.at(Arg::N), M = isRankUpdate(R.Kind) ? N : Sizes.at(Arg::M),
       K = depth();
  if (X == Arg::C || (X == Arg::B && isSided(R.Kind)))
    return {M, N};
  if (isSided(R.Kind))
    return {K, K};
  if (X == Arg::B && R.Kind == Family::Gemm)
    return flag(Arg::TransB) == 'N' ? std::pair(K, N) : std::pair(N, K);
  return flag(Arg::TransA) == 'N' ? std::pair(M, K) : std::pair(K, M);
}

static std::string_view lettersOf(const Routine &R, Arg Role) {
  if (Role == Arg::Side || Role == Arg::Uplo || Role == Arg::Diag)
    return Role == Arg::Side ? "LR" : Role == Arg::Uplo ? "UL" : "NU";
  if (!isRankUpdate(R.Kind) || !isComplex(R.Element))
    return "NTC";
  return isHermitian(R.Kind) ? "NC" : "NT";
}

static Case randomCase(const Routine &R) {
  Case C{R};
  for (Arg Role : signature(R.Kind)) {
    if (isFlag(Role)) {
      std::string_view Letters = lettersOf(R, Role);
      C.Flags[Role] = Letters[pick(0, long(Letters.size()) - 1)];
    } else if (Role == Arg::M || Role == Arg::N || Role == Arg::K) {
      long Min = number("min");
      C.Sizes[Role] = pick(Min, pick(0, 5) ? number("max")
                                           : std::min(Min + 3, number("max")));
    } else if (isScalar(Role)) {
      Complex Value(1.5 + uniform(),
                    isRealScalar(R.Kind, R.Element, Role) ? 0 : uniform());
      const std::string &Fixed =
          Settings.at(Role == Arg::Alpha ? "alpha" : "beta");
      long Special = pick(Role == Arg::Alpha ? 1 : 0, 3);
      C.Scalars[Role] = !Fixed.empty() ? std::stod(Fixed)
                        : Special < 2  ? double(Special)
                                       : Value;
    }
  }
  return C;
}

/// The value for an element, or nothing if BLAS must not read it.
static std::optional<Complex> valueAt(const Case &C, Arg X, long I, long J) {
  Family F = C.R.Kind;
  bool IsInput = X != Arg::C || isTriangular(F);
  if (C.Scalars.at(IsInput ? Arg::Alpha : Arg::Beta) == 0.0)
    return std::nullopt;
  Complex Value(uniform(), uniform());
  if (X == Arg::A ? !isSided(F) : X == Arg::B || !isRankUpdate(F))
    return Value;
  if (!C.inTriangle(I, J) || (I == J && C.flag(Arg::Diag) == 'U'))
    return std::nullopt;
  if (I == J && isHermitian(F))
    return Complex(Value.real(), NAN);
  if (F == Family::Trsm) // Well conditioned.
    return I == J ? Value + 3.0 : Value / double(C.depth());
  return Value;
}

__attribute__((no_sanitize("undefined"))) static void
call(void *Function, const Case &C, const Operands &X, bool Cblas,
     bool RowMajor, bool Wide) {
  std::array<uint64_t, 16> Words{};
  std::array<double, 2> Floats{};
  alignas(16) uint64_t Storage[RoleCount][2] = {};
  size_t W = 0, F = 0;
  if (Cblas)
    Words[W++] = RowMajor ? 101 : 102;
  for (Arg Role : signature(C.R.Kind)) {
    uint64_t *Value = Storage[size_t(Role)];
    bool ByValue = Cblas;
    if (isFlag(Role)) {
      char Letter = C.flag(Role);
      int First = Role == Arg::Side   ? 141
                  : Role == Arg::Uplo ? 121
                  : Role == Arg::Diag ? 131
                                      : 111;
      *Value =
          Cblas ? First +
                      (First == 111 ? "NTC" : lettersOf(C.R, Role)).find(Letter)
                : Letter | (pick(0, 1) ? 0x20 : 0);
    } else if (isInteger(Role)) {
      *Value = Role < Arg::LdA
                   ? C.Sizes.at(Role)
                   : X.at(Arg(int(Role) - int(Arg::LdA) + int(Arg::A)))->Ld;
      *Value |=
          Wide ? 0 : uint64_t(Random()) << 32; // Not part of a 32-bit integer.
    } else if (isScalar(Role)) {
      Matrix One(C.R.Element, 1, 1, false, false);
      One.set(0, 0, C.Scalars.at(Role));
      std::memcpy(Value, One.Data, sizeOf(C.R.Element));
      if (Cblas && isRealScalar(C.R.Kind, C.R.Element, Role)) {
        Floats[F++] = std::bit_cast<double>(*Value);
        continue;
      }
      ByValue = false;
    } else {
      *Value = std::bit_cast<uint64_t>(X.at(Role)->Data);
      ByValue = true;
    }
    Words[W++] = ByValue ? *Value : std::bit_cast<uint64_t>(Value);
  }
  std::apply(
      [&](auto... Word) {
        reinterpret_cast<void (*)(decltype(Word)..., double, double)>(Function)(
            Word..., Floats[0], Floats[1]);
      },
      Words);
}

static const char *compare(const Case &C, Matrix &Got, const Matrix &Wanted) {
  double Largest = 1, Worst = 0;
  for (long J = 0; J < Got.Columns; ++J) {
    for (long I = 0; I < Got.Rows; ++I) {
      if (isRankUpdate(C.R.Kind) && !C.inTriangle(I, J))
        continue;
      // A quick return leaves even the NaN on a Hermitian diagonal alone.
      if (std::memcmp(Got.at(I, J), Wanted.at(I, J), sizeOf(Got.Element)) !=
          0) {
        double Error = std::abs(Got.get(I, J) - Wanted.get(I, J));
        if (std::isnan(Error))
          return "the result holds NaN";
        if (I == J && isRankUpdate(C.R.Kind) && isHermitian(C.R.Kind) &&
            Got.get(I, J).imag() != 0)
          return "the diagonal is not real";
        Worst = std::max(Worst, Error);
      }
      Largest = std::max(Largest, std::abs(Wanted.get(I, J)));
      std::memset(Got.at(I, J), 0xff, sizeOf(Got.Element));
    }
  }
  double Unit = isDouble(Got.Element) ? 0x1p-53 : 0x1p-24;
  if (Worst > 32 * Unit * std::sqrt(C.depth() + 4) * Largest)
    return "the result is wrong";
  return Got.isBlank() ? nullptr : "something outside the result was written";
}

static bool check(const Routine &R, void *Tested, void *Reference) {
  Case C = randomCase(R);
  bool Cblas = Settings.at("prefix").ends_with("cblas_"),
       RowMajor = Cblas && pick(0, 1);
  Operands Ours, Theirs;
  for (Arg X : {Arg::A, Arg::B, Arg::C}) {
    if (!takes(R.Kind, X))
      continue;
    auto [Rows, Columns] = C.shape(X);
    Ours[X] =
        std::make_unique<Matrix>(R.Element, Rows, Columns, RowMajor, true);
    Theirs[X] =
        std::make_unique<Matrix>(R.Element, Rows, Columns, false, false);
    for (long J = 0; J < Columns; ++J)
      for (long I = 0; I < Rows; ++I)
        if (std::optional<Complex> Value = valueAt(C, X, I, J))
          for (const Operands *Set : {&Ours, &Theirs})
            Set->at(X)->set(I, J, *Value);
    if (X != Arg::C)
      Ours[X]->protect(PROT_READ);
  }
  call(Tested, C, Ours, Cblas, RowMajor, number("bits") == 64);
  call(Reference, C, Theirs, false, false, true);

  const char *Problem = compare(C, *Ours[Arg::C], *Theirs[Arg::C]);
  if (!Problem)
    return true;
  std::printf("%s%s", R.Name.data(), RowMajor ? " row-major" : "");
  for (auto [Role, Letter] : C.Flags)
    std::printf(" %c", Letter);
  for (auto [Role, Size] : C.Sizes)
    std::printf(" %ld", Size);
  for (auto [Role, Value] : C.Scalars)
    std::printf(" %g%+gi", Value.real(), Value.imag());
  std::printf(": %s\n", Problem);
  return false;
}

[[noreturn]] static void stop(const char *Why) {
  std::fprintf(stderr, "level3-check: %s\n", Why);
  std::exit(2);
}

static void *orStop(void *Found) {
  if (!Found)
    stop(dlerror());
  return Found;
}

int main(int Argc, char **Argv) {
  if (Argc < 3)
    stop("usage: level3-check HOST REFERENCE [NAME=VALUE...]");
  for (std::string Word : std::span(Argv + 3, Argv + Argc)) {
    size_t Equals = Word.find('=');
    if (!Settings.contains(Word.substr(0, Equals)))
      stop(("unknown setting " + Word).c_str());
    Settings[Word.substr(0, Equals)] = Word.substr(Equals + 1);
  }
  Random.seed(number("seed"));
  void *Reference = orStop(dlopen(Argv[2], RTLD_NOW | RTLD_LOCAL));
  orStop(dlopen(Argv[1], RTLD_NOW | RTLD_GLOBAL));

  long Calls = 0, Wrong = 0;
  for (const Routine &R : BlasRoutines) {
    std::string Name(R.Name), Only = Settings.at("routines");
    if (!Only.empty() &&
        ("," + Only + ",").find("," + Name + ",") == std::string::npos)
      continue;
    std::string Spelt = Settings.at("prefix") +
                        (number("upper") ? R.UpperName : R.Name).data() +
                        Settings.at("suffix");
    if (number("progress"))
      std::fprintf(stderr, "checking %s\n", Name.c_str());
    void *Tested = orStop(dlsym(RTLD_DEFAULT, Spelt.c_str()));
    void *Truth = orStop(dlsym(Reference, (Name + "_").c_str()));
    for (long I = 0; I < number("cases"); ++I, ++Calls)
      Wrong += check(R, Tested, Truth) ? 0 : 1;
  }
  std::printf("%ld calls, %ld wrong\n", Calls, Wrong);
  return Wrong || !Calls ? 1 : 0;
}
