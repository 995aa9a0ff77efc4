//===- PlainBlas.cpp - Level 3 BLAS, straight from its definitions --------===//
//
// utils/gpu-check needs a host and a reference on machines that have no BLAS.
// A test compares this one with Netlib's.
//
//===----------------------------------------------------------------------===//

#include "Blas/Routine.h"

#include <algorithm>
#include <cctype>
#include <complex>
#include <vector>

using namespace accel;
using Complex = std::complex<double>;

namespace {

/// A dense matrix, by rows.
struct Dense {
  long Rows = 0;
  long Columns = 0;
  std::vector<Complex> Values = std::vector<Complex>(Rows * Columns);

  Complex &operator()(long I, long J) { return Values[I * Columns + J]; }
};

class Problem {
public:
  Problem(Family Kind, Type Element, std::initializer_list<void *> Args)
      : Kind(Kind), Element(Element) {
    for (size_t I = 0; I < signature(Kind).size(); ++I)
      ByRole[size_t(signature(Kind)[I])] = Args.begin()[I];
  }
  void solve() const;

private:
  char flag(Arg Role) const {
    return takes(Kind, Role)
               ? char(std::toupper(*static_cast<char *>(ByRole[size_t(Role)])))
               : 'N';
  }
  long integer(Arg Role) const {
    return *static_cast<int *>(ByRole[size_t(Role)]);
  }
  bool inTriangle(long I, long J) const {
    return flag(Arg::Uplo) == 'U' ? I <= J : I >= J;
  }
  Complex load(Arg Role, long Index, bool Real) const;
  void store(long Index, Complex Value) const;
  Dense read(Arg Role, Arg Ld, char Op, long Rows, long Columns) const;
  Dense square(long Order) const;
  Dense product(long M, long N, Complex Alpha) const;

  Family Kind;
  Type Element;
  std::array<void *, size_t(Arg::C) + 1> ByRole{};
};

} // namespace

Complex Problem::load(Arg Role, long Index, bool Real) const {
  auto Part = [&](long Offset) -> double {
    long At = Index * (isComplex(Element) ? 2 : 1) + Offset;
    void *Data = ByRole[size_t(Role)];
    return isDouble(Element) ? static_cast<double *>(Data)[At]
                             : static_cast<float *>(Data)[At];
  };
  return {Part(0), Real || !isComplex(Element) ? 0 : Part(1)};
}

void Problem::store(long Index, Complex Value) const {
  long Parts = isComplex(Element) ? 2 : 1;
  void *Data = ByRole[size_t(Arg::C)];
  for (long P = 0; P < Parts; ++P) {
    double Part = P ? Value.imag() : Value.real();
    if (isDouble(Element))
      static_cast<double *>(Data)[Index * Parts + P] = Part;
    else
      static_cast<float *>(Data)[Index * Parts + P] = float(Part);
  }
}

Dense Problem::read(Arg Role, Arg Ld, char Op, long Rows, long Columns) const {
  Dense X{Rows, Columns};
  for (long I = 0; I < Rows; ++I)
    for (long J = 0; J < Columns; ++J) {
      Complex Value = load(
          Role, Op == 'N' ? J * integer(Ld) + I : I * integer(Ld) + J, false);
      X(I, J) = Op == 'C' ? std::conj(Value) : Value;
    }
  return X;
}

static Dense transposed(Dense X, bool Conjugate) {
  Dense T{X.Columns, X.Rows};
  for (long I = 0; I < X.Rows; ++I)
    for (long J = 0; J < X.Columns; ++J)
      T(J, I) = Conjugate ? std::conj(X(I, J)) : X(I, J);
  return T;
}

/// op(A) in full, for a sided family.
Dense Problem::square(long Order) const {
  Dense A{Order, Order};
  for (long I = 0; I < Order; ++I)
    for (long J = 0; J < Order; ++J) {
      if (!inTriangle(I, J))
        continue;
      A(I, J) = I == J && flag(Arg::Diag) == 'U'
                    ? 1
                    : load(Arg::A, J * integer(Arg::LdA) + I,
                           I == J && isHermitian(Kind));
      if (!isTriangular(Kind))
        A(J, I) = isHermitian(Kind) ? std::conj(A(I, J)) : A(I, J);
    }
  return flag(Arg::TransA) == 'N' ? A : transposed(A, flag(Arg::TransA) == 'C');
}

static void addProduct(Dense &Sum, Complex Alpha, Dense X, Dense Y) {
  for (long I = 0; I < X.Rows; ++I)
    for (long L = 0; L < X.Columns; ++L) {
      Complex Factor = Alpha * X(I, L);
      for (long J = 0; J < Y.Columns; ++J)
        Sum(I, J) += Factor * Y(L, J);
    }
}

static Dense substitute(Dense A, bool Lower, Complex Alpha, Dense B) {
  for (Complex &Value : B.Values)
    Value *= Alpha;
  for (long Step = 0; Step < A.Rows; ++Step) {
    long I = Lower ? Step : A.Rows - 1 - Step;
    for (long L = Lower ? 0 : I + 1; L < (Lower ? I : A.Rows); ++L)
      for (long J = 0; J < B.Columns; ++J)
        B(I, J) -= A(I, L) * B(L, J);
    for (long J = 0; J < B.Columns; ++J)
      B(I, J) /= A(I, I);
  }
  return B;
}

Dense Problem::product(long M, long N, Complex Alpha) const {
  Dense Sum{M, N};
  if (isSided(Kind)) {
    bool Left = flag(Arg::Side) == 'L';
    Dense A = square(Left ? M : N);
    Dense B = isTriangular(Kind) ? read(Arg::C, Arg::LdC, 'N', M, N)
                                 : read(Arg::B, Arg::LdB, 'N', M, N);
    bool Lower = (flag(Arg::Uplo) == 'L') == (flag(Arg::TransA) == 'N');
    if (Kind == Family::Trsm)
      return Left ? substitute(A, Lower, Alpha, B)
                  : transposed(substitute(transposed(A, false), !Lower, Alpha,
                                          transposed(B, false)),
                               false);
    addProduct(Sum, Alpha, Left ? A : B, Left ? B : A);
    return Sum;
  }
  long K = integer(Arg::K);
  Dense A = read(Arg::A, Arg::LdA, flag(Arg::TransA), M, K);
  if (Kind == Family::Gemm) {
    addProduct(Sum, Alpha, A, read(Arg::B, Arg::LdB, flag(Arg::TransB), K, N));
    return Sum;
  }
  Dense B =
      takes(Kind, Arg::B) ? read(Arg::B, Arg::LdB, flag(Arg::TransA), M, K) : A;
  addProduct(Sum, Alpha, A, transposed(B, isHermitian(Kind)));
  if (takes(Kind, Arg::B))
    addProduct(Sum, isHermitian(Kind) ? std::conj(Alpha) : Alpha, B,
               transposed(A, isHermitian(Kind)));
  return Sum;
}

void Problem::solve() const {
  auto Scalar = [&](Arg Role) {
    return takes(Kind, Role) ? load(Role, 0, isRealScalar(Kind, Element, Role))
                             : 0;
  };
  long N = integer(Arg::N), M = isRankUpdate(Kind) ? N : integer(Arg::M);
  Complex Alpha = Scalar(Arg::Alpha), Beta = Scalar(Arg::Beta);
  Dense Sum = Alpha == 0.0 ? Dense{M, N} : product(M, N, Alpha);
  for (long J = 0; J < N; ++J)
    for (long I = 0; I < M; ++I) {
      if (isRankUpdate(Kind) && !inTriangle(I, J))
        continue;
      long Index = J * integer(Arg::LdC) + I;
      bool Real = I == J && isRankUpdate(Kind) && isHermitian(Kind);
      Complex Value =
          Sum(I, J) + (Beta == 0.0 ? 0 : Beta * load(Arg::C, Index, Real));
      store(Index, Real ? Value.real() : Value);
    }
}

// A routine with fewer arguments never looks at the last ones.
#define ACCEL_ROUTINE(Lower, Upper, Vendor, F, T)                              \
  extern "C" __attribute__((visibility("default"))) void Lower##_(             \
      void *A, void *B, void *C, void *D, void *E, void *G, void *H, void *I,  \
      void *J, void *K, void *L, void *M, void *N) {                           \
    Problem(Family::F, Type::T, {A, B, C, D, E, G, H, I, J, K, L, M, N})       \
        .solve();                                                              \
  }
#include "Blas/Routines.def"
