// Usage: small-check COUNT
//
// Compares COUNT seeded products of each type with a triple loop. It makes only
// calls that the small kernels should take. The elements are integers, so the
// results are exact. Each operand touches a guard page, whatever is not an
// element is a signalling NaN, and floating-point exceptions trap.
//
// -DINT=long calls a BLAS with 64-bit integers. -DISA=Neon calls no BLAS, but
// that instruction set's kernels.

#include "Small/Cpu.h"
#include "Small/Shapes.h"

#include <cfenv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <sys/mman.h>
#include <unistd.h>

#ifndef INT
#define INT int
#endif

using namespace accel;
using namespace accel::small;

using Fortran = void(const char *, const char *, const INT *, const INT *,
                     const INT *, const void *, const void *, const INT *,
                     const void *, const INT *, const void *, void *,
                     const INT *);
template <class Scalar>
using Cblas = void(int, int, int, INT, INT, INT, Scalar, const void *, INT,
                   const void *, INT, Scalar, void *, INT);
extern "C" {
Fortran sgemm_, dgemm_, cgemm_, zgemm_;
Cblas<float> cblas_sgemm;
Cblas<double> cblas_dgemm;
Cblas<const void *> cblas_cgemm, cblas_zgemm;
}

/// A column this long fills a page.
constexpr int Longest = 256;

static int below(int Limit) { return int(lrand48() % Limit); }

/// Leaves signalling NaNs of both precisions where a kernel will have its
/// buffers.
[[gnu::noinline]] static void poisonStack() {
  volatile uint64_t Below[2048];
  for (volatile uint64_t &Word : Below)
    Word = 0x7ff000017f800001;
}

namespace {

struct Number {
  double Re, Im;
  bool operator==(const Number &) const = default;
};

/// Pages between guards. If it is fenced, every second page is a guard too.
struct Arena {
  static constexpr long Pages = 2 * Longest + 1;
  const long Page = sysconf(_SC_PAGESIZE);
  char *Start;

  explicit Arena(bool Fenced) {
    Start = static_cast<char *>(mmap(nullptr, (Pages + 2) * Page, PROT_NONE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) +
            Page;
    for (long I = 0; I < Pages; I += Fenced ? 2 : 1)
      if (mprotect(Start + I * Page, Page, PROT_READ | PROT_WRITE))
        std::abort();
  }
};

/// A column-major matrix, and the operation that the call applies to it.
template <Type T> struct Matrix {
  using Real = RealOf<T>;
  static constexpr long Size = ElementBytes<T>;
  int Op; ///< An index into "NTC".
  INT Rows, Columns, Ld;
  bool Fenced;
  char *Data;

  Matrix(int Role, int Op, int RowsOfOp, int ColumnsOfOp)
      : Op(Op), Rows(Op ? ColumnsOfOp : RowsOfOp),
        Columns(Op ? RowsOfOp : ColumnsOfOp), Fenced(below(4) == 0) {
    static const Arena Arenas[3][2] = {{Arena(false), Arena(true)},
                                       {Arena(false), Arena(true)},
                                       {Arena(false), Arena(true)}};
    const Arena &In = Arenas[Role][Fenced];
    Ld = Fenced ? 2 * In.Page / Size : Rows + (below(2) ? 0 : below(9));
    long Span = ((Columns - 1) * Ld + Rows) * Size;
    long Room = Fenced ? In.Page - Rows * Size : Arena::Pages * In.Page - Span;
    Data = In.Start + (below(2) ? Room : 0);
  }

  Real *at(long I, long J) const {
    return reinterpret_cast<Real *>(Data + (I + J * Ld) * Size);
  }

  Number get(long I, long J) const {
    const Real *X = Op ? at(J, I) : at(I, J);
    return {X[0], !isComplex(T) ? 0 : Op == 2 ? -X[1] : X[1]};
  }

  /// Calls `Use(Part, IsElement)` on each real number that can be reached.
  template <class Function> void forEach(Function Use) const {
    for (long J = 0; J < Columns; ++J) {
      long Height = Fenced || J == Columns - 1 ? Rows : Ld;
      for (long I = 0; I < Height * PartsOf<T>; ++I)
        Use(at(0, J)[I], I < Rows * PartsOf<T>);
    }
  }

  static constexpr Real Poison = std::numeric_limits<Real>::signaling_NaN();

  /// No element is zero, which an infinity would turn into a NaN.
  void fill(bool Positive, bool Undefined = false) const {
    forEach([&](Real &X, bool IsElement) {
      int Value = 1 + below(isDouble(T) ? 1 << 19 : 31);
      X = !IsElement || Undefined ? Poison
                                  : Real(Positive || below(2) ? Value : -Value);
    });
  }

  void addInfinity() const { *at(below(Rows), below(Columns)) = INFINITY; }

  uint64_t hash(bool WithElements) const {
    uint64_t Hash = 0;
    forEach([&](Real &X, bool IsElement) {
      uint64_t Bits = 0;
      std::memcpy(&Bits, &X, sizeof(X));
      if (WithElements || !IsElement)
        Hash = Hash * 1000003 + Bits;
    });
    return Hash;
  }

  Input input() const {
    return {Data, Op ? Ld * Size : Size, Op ? Size : Ld * Size, Op == 2};
  }
};

template <Type T> struct Case {
  const int Most = below(8) ? 18 : below(2) ? 70 : Longest;
  int side() const { return 1 + below(below(3) ? Most : 9); }
  const INT M = side(), N = side(), K = side();
  Matrix<T> A{0, below(3), int(M), int(K)}, B{1, below(3), int(K), int(N)},
      C{2, 0, int(M), int(N)};
  RealOf<T> Alpha[2], Beta[2];

  static Number times(Number X, Number Y) {
    if (!isComplex(T))
      return {X.Re * Y.Re, 0};
    return {X.Re * Y.Re - X.Im * Y.Im, X.Re * Y.Im + X.Im * Y.Re};
  }

  static Number choose(RealOf<T> (&Scalar)[2], bool MayBeZero) {
    constexpr Number Choices[] = {{1, 0},   {1, 0}, {-1, 0}, {0.5, -2},
                                  {1, 1.5}, {0, 2}, {0, 0},  {-0.0, 0}};
    Number X = Choices[below(MayBeZero ? 8 : isComplex(T) ? 6 : 5)];
    Scalar[0] = X.Re;
    Scalar[1] = isComplex(T) ? X.Im : 0;
    return {Scalar[0], Scalar[1]};
  }

#ifdef ISA
  bool isTaken() const { return M * N * K < 100000; }

  void call() const {
    auto Scalar = [](const RealOf<T> *X) {
      return scalarAt<T>(reinterpret_cast<const char *>(X));
    };
    multiply<T, Isa::ISA>({M, N, K, A.input(), B.input(), C.Data, C.Ld * C.Size,
                           Scalar(Alpha), Scalar(Beta)});
  }
#else
  bool isTaken() const {
    static const CpuFeatures Cpu = cpuFeatures();
    return takes({T, A.Op != 0, B.Op != 0, M, N, K, A.Ld, B.Ld, C.Ld},
                 Cpu.HasAvx512);
  }

  template <class Scalar>
  void callCblas(Cblas<Scalar> *Routine, Scalar X, Scalar Y) const {
    if (below(2))
      Routine(102, 111 + A.Op, 111 + B.Op, M, N, K, X, A.Data, A.Ld, B.Data,
              B.Ld, Y, C.Data, C.Ld);
    else
      Routine(101, 111 + B.Op, 111 + A.Op, N, M, K, X, B.Data, B.Ld, A.Data,
              A.Ld, Y, C.Data, C.Ld);
  }

  void call() const {
    constexpr Fortran *Routines[] = {sgemm_, dgemm_, cgemm_, zgemm_};
    const char *Letters = below(2) ? "NTC" : "ntc";
    if (below(2))
      Routines[int(T)](Letters + A.Op, Letters + B.Op, &M, &N, &K, Alpha,
                       A.Data, &A.Ld, B.Data, &B.Ld, Beta, C.Data, &C.Ld);
    else if constexpr (T == Type::S)
      callCblas(cblas_sgemm, *Alpha, *Beta);
    else if constexpr (T == Type::D)
      callCblas(cblas_dgemm, *Alpha, *Beta);
    else
      callCblas<const void *>(T == Type::C ? cblas_cgemm : cblas_zgemm, Alpha,
                              Beta);
  }
#endif

  void require(bool Holds, const char *Otherwise) const {
    if (Holds)
      return;
    std::printf("%cgemm %c%c %dx%dx%d, alpha %g%+gi, beta %g%+gi: %s\n",
                "sdcz"[int(T)], "NTC"[A.Op], "NTC"[B.Op], int(M), int(N),
                int(K), Alpha[0], Alpha[1], Beta[0], Beta[1], Otherwise);
    std::exit(1);
  }

  void check() {
    Number X = choose(Alpha, false), Y = choose(Beta, true);
    bool Clears = Y == Number{0, 0}, Adds = Y == Number{1, 0};
    // An infinity must not meet a zero that the kernel has made up.
    bool Infinite = below(4) == 0;
    A.fill(Infinite);
    B.fill(Infinite);
    C.fill(Infinite, Clears);
    if (Infinite && !isComplex(T)) {
      A.addInfinity();
      B.addInfinity();
    } else if (Infinite && Adds) {
      C.addInfinity();
    }

    static Number Wanted[Longest][Longest];
    for (int J = 0; J < N; ++J)
      for (int I = 0; I < M; ++I) {
        Number Sum{0, 0};
        for (int L = 0; L < K; ++L) {
          Number Term = times(A.get(I, L), B.get(L, J));
          Sum = {Sum.Re + Term.Re, Sum.Im + Term.Im};
        }
        Sum = times(X, Sum);
        Number Old = Clears ? Y : Adds ? C.get(I, J) : times(Y, C.get(I, J));
        Wanted[J][I] = {Sum.Re + Old.Re, Sum.Im + Old.Im};
      }

    auto HashRest = [&] { return A.hash(true) + B.hash(true) + C.hash(false); };
    uint64_t Rest = HashRest();
    poisonStack();
    constexpr int Traps = FE_ALL_EXCEPT & ~FE_INEXACT;
    std::feclearexcept(Traps);
    feenableexcept(Traps); // Many Arm CPUs cannot trap, but they set the flags.
    call();
    require(!std::fetestexcept(Traps), "an exception was raised");
    fedisableexcept(Traps);

    require(HashRest() == Rest, "something beside C was written");
    for (int J = 0; J < N; ++J)
      for (int I = 0; I < M; ++I)
        require(C.get(I, J) == Wanted[J][I], "C is wrong");
  }
};

} // namespace

template <Type T> static void check(long Count) {
  long Done = 0;
  while (Done < Count)
    if (Case<T> Next; Next.isTaken()) {
      Next.check();
      ++Done;
    }
  std::printf("%cgemm: %ld right\n", "sdcz"[int(T)], Done);
}

int main(int Argc, char **Argv) {
  if (Argc != 2)
    return 2;
  long Count = std::strtol(Argv[1], nullptr, 10);
  srand48(1);
  check<Type::S>(Count);
  check<Type::D>(Count);
  check<Type::C>(Count);
  check<Type::Z>(Count);
}
