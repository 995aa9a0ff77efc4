//===- LapackCase.cpp - The arguments of a case, and its call -------------===//

#include "LapackCase.h"

#include <cstdio>

using namespace lapack;

static bool isJudged() {
  return std::ranges::all_of(
      std::array{"input", "bad", "zero", "overlap"},
      [](const char *Name) { return Settings.at(Name).empty(); });
}

Case::Case(Call Empty, long Index) : C(std::move(Empty)), R(C.R) {
  chooseFlags(Index + number("seed") - 1);
  chooseSizes();
}

void Case::chooseFlags(long Index) {
  auto Choose = [&](const char *Role, std::string_view From) {
    if (!C.passes(Role))
      return From[0];
    char Choice = From[Index % From.size()];
    Index /= long(From.size());
    // OpenBLAS 0.3.21's trtrs takes only capitals.
    bool IsLower = Call::isFlag(Role) && pick(0, 3) == 0 &&
                   (IsStrict || R.Family != "trtrs");
    C.Scalars[Role] = IsLower ? std::tolower(Choice) : Choice;
    return Choice;
  };
  RowMajor = Choose("layout", "\x66\x65") == 101;
  Uplo = R.takes("uplo") ? Choose("uplo", "LU") : 'A';
  Side = Choose("side", "LR");
  if (takesOnlyAdjoint())
    Trans = Choose("trans", R.isComplex() ? "NC" : "NT");
  else
    Trans = Choose("trans", "NTC");
  // A unit triangle cannot be singular, and may have no element to spoil.
  bool IsSpoilt =
      Input == "indefinite" || (!Input.empty() && number("min") < 2);
  Diag = Choose("diag", IsSpoilt ? "N" : "NU");
  Job = Choose("jobz", R.In == Group::Svd ? "SAON" : "VN");
  JobU = Choose("jobu", "SAON");
  JobV = Choose("jobvt", JobU == 'O' ? "SAAN" : "SAON");
  Range = Choose("range", "AIV");
  Kind = Choose("itype", "\1\2\3");
}

void Case::setSize(const char *Role, long &Size, long Value) {
  Size = Settings.at("zero") == Role ? 0 : Value;
  C.Scalars[Role] = double(Size);
}

void Case::chooseSizes() {
  long Columns = pick(number("min"), number("max")), Rows = Columns;
  if (R.takes("m") && pick(0, 4) != 0) {
    Rows = pick(number("min"), number("max"));
    (Rows > Columns ? Rows : Columns) *= number("stretch");
  }
  if (R.Family == "orgqr" && Rows < Columns)
    std::swap(Rows, Columns);
  if (R.takes("m"))
    setSize("m", M, Rows);
  setSize("n", N, R.Family == "orgqr" ? std::min(Columns, M) : Columns);
  if (!R.takes("m"))
    M = N;

  long Order = R.Family == "orgqr" || Side == 'R' ? N : M;
  setSize("k", K, Order && pick(0, 1) ? pick(1, Order) : Order);
  long Many = pick(0, 2) ? pick(1, std::min(N, number("max")) + 3) : 1;
  setSize("nrhs", Sides, Settings.at("overlap").empty() ? Many : N);
}

void Case::prepare() {
  pose();
  spoilInput();
  if (number("pinned"))
    C["a"].pin();
  if (C.passes("info"))
    add("info", Integers, 1).allow();
  for (const std::string &Role : R.Roles)
    if (Role.starts_with("ld"))
      C.Scalars[Role] = double(C[Role.substr(2)].Ld);
}

void Case::provideWorkspace() {
  std::array Types{Numbers, Reals, Integers};
  Lengths Least = R.leastWork({M, N, Sides, Job, Side});
  auto Provide = [&](int I, long Length) {
    C.Scalars[std::string("l") + Workspaces[I]] = double(Length);
    add(Workspaces[I], Types[I], std::max(Length, 1L)).allow();
  };
  for (int I = 0; I < 3; ++I)
    Provide(I, R.answers(Workspaces[I]) ? -1 : Least[I]);
  expect(invoke(/*IsQuery=*/true) == 0, "the query failed");

  bool IsFrugal = pick(0, 1) || !Settings.at("bad").empty();
  for (int I = 0; I < 3; ++I) {
    Best[I] = C[Workspaces[I]].integer();
    if (!R.takes(std::string("l") + Workspaces[I]))
      Provide(I, std::max(Best[I], Least[I]));
    else if (IsFrugal)
      Provide(I, Least[I]);
    else
      Provide(I, std::max(Best[I], R.mayNeedLessWork() ? 1 : Least[I]));
  }
}

double Case::invalidValue(const std::string &Role) const {
  bool IsSubtle = pick(0, 1);
  if (Role == "trans" && takesOnlyAdjoint() && IsSubtle)
    return R.isComplex() ? 'T' : 'C';
  if (Role == "jobvt" && JobU == 'O')
    return 'O';
  if (Call::isFlag(Role))
    return 'X';
  if (Role.starts_with("ld")) {
    const Array &X = C[Role.substr(2)];
    return Unused.contains(Role.substr(2))
               ? 0
               : double(RowMajor ? X.Columns : X.Rows) - 1;
  }
  if (Role.ends_with("work"))
    return R.mayNeedLessWork() ? double(std::min(M, N))
                               : C.Scalars.at(Role) - 1;
  if (Role == "vu")
    return C.Scalars.at("vl");
  if (Role == "iu")
    return double(N + 1);
  if (Role == "k" && IsSubtle)
    return double(R.Family == "orgqr" || Side == 'R' ? N : M) + 1;
  if (Role == "n" && R.Family == "orgqr" && IsSubtle)
    return double(M + 1);
  return Role == "itype" ? 4 : -1;
}

bool Case::spoilArgument(const std::string &Role) {
  if (!C.passes(Role))
    return false;
  // LAPACK does not check pivots, so this one has to land in B's padding, or in
  // the slack after A.
  if (Role == "ipiv" && !RowMajor &&
      (R.Family == "getri" || (R.Family == "getrs" && C["b"].Ld > N))) {
    C[Role].set(0, 0, double(N + 1));
    return true;
  }
  if (!C.Scalars.contains(Role) || (Call::isReal(Role) && Role != "vu") ||
      (Role == "vu" && Range != 'V') ||
      ((Role == "il" || Role == "iu") && Range != 'I'))
    return false;
  C.Scalars[Role] = invalidValue(Role);
  return true;
}

void Case::spoilElement(double Bad) {
  std::vector<std::pair<long, long>> Places;
  const char *Role = nullptr;
  while (Places.empty()) {
    const Operand &X = Operands[pick(0, std::ssize(Operands) - 1)];
    Role = X.Role;
    eachIn(X.Rows, X.Columns, X.Part,
           [&](long I, long J) { Places.emplace_back(I, J); });
  }
  auto [I, J] =
      pick(0, 3) ? Places[pick(0, std::ssize(Places) - 1)] : Places.back();
  bool IsImaginary = R.isComplex() && I != J && pick(0, 1);
  C[Role].set(I, J, IsImaginary ? Complex(1, Bad) : Bad);
}

void Case::spoilInput() {
  if (Input == "nan" || Input == "inf") {
    spoilElement(Input == "nan" ? NAN : -INFINITY);
  } else if (Input == "huge" || Input == "tiny") {
    double Scale =
        std::pow(R.isDouble() ? 1e300 : 1e33, Input == "huge" ? 1 : -1);
    Array &A = C["a"];
    A.each(Uplo, [&](long I, long J) {
      A.set(I, J, (I == J && Uplo != 'A' ? A(I, J).real() : A(I, J)) * Scale);
    });
  } else if (!Input.empty()) {
    spoilMatrix();
  }
}

void Case::spoilFactor(Array &X, bool IsHermitian) const {
  if (Input == "complex")
    return X.set(N - 1, N - 1, {1, 1});
  // Two rows and columns that stand apart, and cancel without rounding.
  long Q = pick(1, std::min(M, N) - 1), P = pick(0, Q - 1);
  auto Weight = [&](long I) { return 2.0 * (I == P) + (I == Q); };
  X.each(Uplo, [&](long I, long J) {
    if (Input == "indefinite" && J == Q)
      X.set(I, J, I == J && IsHermitian ? -1 : 0);
    else if (Input == "singular" && Weight(I) + Weight(J) != 0)
      X.set(I, J, Weight(I) * Weight(J));
  });
}

bool Case::run() {
  if (!Settings.at("overlap").empty()) {
    C.Arrays["b"] = C.Arrays["a"];
    C.Scalars["ldb"] = C.Scalars["lda"];
  }
  long Info = invoke(/*IsQuery=*/false);
  for (long I = 0; I < number("again"); ++I) {
    for (auto &[Role, X] : C.Arrays)
      X->restore();
    Info = invoke(/*IsQuery=*/false);
  }
  if (!isJudged()) {
    std::printf("%s: info %ld, digest %zx\n", describe().c_str(), Info,
                digest());
    return true;
  }
  expect(Info == 0, "info is not 0");
  if (!Problem) {
    judgeWorkspace();
    judge();
  }
  if (Problem)
    std::printf("%s: %s\n", describe().c_str(), Problem);
  return !Problem;
}

void Case::judgeWorkspace() {
  if (!IsStrict || !C.passes("lwork"))
    return;
  // sygvd may leave more than its query answers; edges.test has that.
  if (R.Family == "sygvd")
    Best[0] = std::max(Best[0], C["work"].integer());
  for (int I = 0; I < 3; ++I)
    expect(!R.answers(Workspaces[I]) || C[Workspaces[I]].integer() == Best[I],
           "a workspace does not start with its best length");
}

void Case::expectClose(const Vector &Got, const Vector &Wanted, double Scale,
                       const char *Otherwise) {
  for (Complex V : Wanted)
    Scale = std::max(Scale, std::abs(V));
  auto Order = double(std::max(M, N));
  double Tolerance = (R.isDouble() ? 0x1p-52 : 0x1p-23) * Scale *
                     (60 + 20 * std::sqrt(Order) + 2 * Order);
  for (size_t I = 0; I < Wanted.size(); ++I)
    expect(std::abs(Got[I] - Wanted[I]) <= Tolerance, Otherwise);
}

std::string Case::describe() const {
  std::ostringstream Text;
  Text << R.Name;
  for (const auto &[Role, Value] : C.Scalars)
    if (C.passes(Role) && Call::isFlag(Role))
      Text << ' ' << Role << '=' << char(Value);
    else if (C.passes(Role))
      Text << ' ' << Role << '=' << Value;
  return Text.str();
}

size_t Case::digest() const {
  size_t Sum = 0;
  for (const auto &[Role, X] : C.Arrays)
    Sum = Sum * 31 + std::hash<std::string_view>()(X->bytes());
  return Sum;
}

long Case::invoke(bool IsQuery) {
  for (auto &[Role, X] : C.Arrays) {
    X->remember();
    X->protect(IsStrict && X->isInput() ? PROT_READ : PROT_READ | PROT_WRITE);
  }
  long Info = C.invoke();
  for (auto &[Role, X] : C.Arrays) {
    X->protect(PROT_READ | PROT_WRITE);
    // MKL's query sets m and the rank.
    bool IsAnswer = Role.ends_with("work") || Role == "info" ||
                    Role == "found" || Role == "rank";
    if (Overrun.empty() && !X->isIntact(IsQuery && !IsAnswer))
      Overrun = (IsQuery ? "its query" : "it") +
                (" wrote where it may not in " + Role);
    expect(Overrun.empty(), Overrun.c_str());
  }
  return Info;
}

Array &Case::add(const std::string &Role, Element Type, long Rows,
                 long Columns) {
  bool IsMatrix = Columns >= 0;
  long Padding = IsMatrix ? pick(0, 1) * pick(1, 9) : 0;
  // OpenBLAS 0.3.21 reads up to a column beyond some matrices. A complex number
  // need only be aligned as its parts are.
  long Column =
      IsMatrix ? (std::max(Rows, Columns) + Padding) * Type.size() : 0;
  long Slack = (IsStrict ? 0 : 4096 + Column) +
               (Type.Is == Element::Pair ? pick(0, 1) * Type.size() / 2 : 0);
  return *(C.Arrays[Role] =
               std::make_shared<Array>(Type, Rows, IsMatrix ? Columns : 1,
                                       Padding, IsMatrix && RowMajor, Slack));
}

Array &Case::pass(const char *Role, Dense &X, char Part) {
  add(Role, Numbers, X.Rows, X.Columns);
  return passInto(Role, X, Part);
}

Array &Case::passInto(const char *Role, Dense &X, char Part) {
  Array &To = C[Role];
  // LAPACKE looks for NaN in all of some matrices.
  if (C.Api == Interface::Lapacke)
    To.each('A', [&](long I, long J) { To.set(I, J, 1e30); });
  eachIn(X.Rows, X.Columns, Part,
         [&](long I, long J) { To.set(I, J, X(I, J)); });
  X = read(To, Part, X.Rows, X.Columns);
  Operands.push_back({Role, X.Rows, X.Columns, Part});
  return To;
}

Array &Case::passHermitian(const char *Role, Dense &X) {
  Array &To = pass(Role, X, Uplo);
  To.each(Uplo, [&](long I, long J) {
    X(J, I) = I == J ? X(I, J).real() : std::conj(X(I, J));
    // The imaginary part of the diagonal is taken to be zero.
    if (I == J)
      To.set(I, J, {X(I, J).real(), 1000});
  });
  return To;
}
