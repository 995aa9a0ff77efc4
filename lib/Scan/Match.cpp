//===- Match.cpp - Recognising a matrix product ---------------------------===//
//
// The nest is flattened to its assignments, each with the loops around it, and
// each right-hand side is read as a sum of products. One assignment, three
// loops deep, must add a product of two elements that share one counter:
//
//   [C = 0 | C *= beta]   [t = alpha * A]   C += alpha * A * B
//   s = 0 | s = beta * C      s += A * B    C = alpha * s [+ beta * C]
//
// That makes the nest a product. It is a plain one only if the assignments
// around it complete one of these lines and the loops count from zero.
// Products are never multiplied out, so no infinity meets a new operand.
//
//===----------------------------------------------------------------------===//

#include "Scan/Product.h"

#include "clang/AST/ASTContext.h"

using namespace accel::scan;
using namespace clang;

/// A nest with more statements is not looked at.
constexpr size_t MaxStatements = 64;

constexpr StringRef OtherWork = "the loops do other work as well";
constexpr StringRef OddIndex = "an index is not of the form i * stride + j";

namespace {

struct Binary {
  BinaryOperatorKind Op;
  const Expr *Left, *Right;
};

using Sum = std::vector<Coefficient>;

struct Assignment {
  std::vector<const ForStmt *> Loops;
  /// A variable, or else an expression.
  const VarDecl *Variable;
  const Expr *Target;
  BinaryOperatorKind Op;
  const Expr *Value;
};

/// An index, as a sum of multiples of counters and of offsets.
struct Affine {
  std::vector<std::pair<const VarDecl *, std::vector<const Expr *>>> Terms;
  std::vector<const Expr *> Offsets;
  bool IsPlain = true;
};

class Matcher {
public:
  explicit Matcher(const ASTContext &Context) : Context(Context) {}
  std::optional<Product> match(const ForStmt *Root);

private:
  void flatten(const Stmt *S, std::vector<const ForStmt *> Loops);
  bool varies(const Expr *E) const;
  bool linearize(const Expr *E, std::vector<const Expr *> Scale, Affine &Out,
                 unsigned Depth) const;
  std::optional<Element> elementOf(const Expr *E) const;
  bool isTarget(const Assignment &Step, const Expr *E) const;
  std::optional<Coefficient> addendOf(const Assignment &Step) const;
  bool matchUpdate(size_t Index);
  bool isOutput(const Expr *E, const Assignment &Step) const;
  bool takeOutput(Coefficient &Term, const Assignment &Step) const;
  bool matchStart(const Assignment &Step);
  bool matchStore(const Assignment &Step, const VarDecl *Total);
  bool matchRest(size_t Index);

  const ASTContext &Context;
  std::vector<Assignment> Steps;
  std::vector<const ForStmt *> AllLoops;
  std::vector<const VarDecl *> Counters;
  size_t Statements = 0;
  bool HasOtherWork = false;
  /// The step that sets a factor aside in a variable.
  const Assignment *Hoisted = nullptr;
  Product P;
};

} // namespace

bool accel::scan::isSame(const Expr *X, const Expr *Y,
                         const ASTContext &Context) {
  llvm::FoldingSetNodeID First, Second;
  X->IgnoreParenImpCasts()->Profile(First, Context, /*Canonical=*/true);
  Y->IgnoreParenImpCasts()->Profile(Second, Context, /*Canonical=*/true);
  return First == Second && variableOf(X) == variableOf(Y);
}

bool accel::scan::isStandardContainer(QualType T) {
  const RecordDecl *Record = T.getNonReferenceType()->getAsRecordDecl();
  return Record && Record->isInStdNamespace() &&
         (Record->getName() == "vector" || Record->getName() == "array");
}

static const Expr *bare(const Expr *E) {
  for (const Expr *Last = nullptr; E != Last;)
    E = (Last = E)->IgnoreImplicit()->IgnoreParens();
  return E;
}

/// Also sees overloaded operators, such as those of std::complex.
static std::optional<Binary> asBinary(const Expr *E) {
  E = bare(E);
  if (const auto *B = dyn_cast<BinaryOperator>(E))
    return Binary{B->getOpcode(), B->getLHS(), B->getRHS()};
  if (const auto *Call = dyn_cast<CXXOperatorCallExpr>(E);
      Call && Call->isInfixBinaryOp())
    return Binary{BinaryOperator::getOverloadedOpcode(Call->getOperator()),
                  Call->getArg(0), Call->getArg(1)};
  return std::nullopt;
}

/// Integer arithmetic is left whole, since it rounds and wraps in its own way.
static bool canSplit(const Expr *E, unsigned Depth) {
  return Depth < MaxDepth && !bare(E)->getType()->isIntegerType();
}

/// Whether \p E may hold an element. If not, a quotient is a scalar.
static bool hasElement(const Expr *E) {
  bool Found = false;
  forEachNode(E, [&](const Stmt *S) {
    const auto *Unary = dyn_cast<UnaryOperator>(S);
    Found |= isa<ArraySubscriptExpr, CallExpr>(S) ||
             (Unary && Unary->getOpcode() == UO_Deref);
  });
  return Found;
}

static void addFactors(const Expr *E, Coefficient &Out, unsigned Depth = 0) {
  std::optional<Binary> B = asBinary(E);
  const auto *Unary = dyn_cast<UnaryOperator>(bare(E));
  if (canSplit(E, Depth) && B && B->Op == BO_Mul) {
    addFactors(B->Left, Out, Depth + 1);
    addFactors(B->Right, Out, Depth + 1);
  } else if (canSplit(E, Depth) && B && B->Op == BO_Div &&
             hasElement(B->Left)) {
    Out.IsDivided = true;
    addFactors(B->Left, Out, Depth + 1);
  } else if (canSplit(E, Depth) && Unary && Unary->getOpcode() == UO_Minus) {
    Out.IsNegative = !Out.IsNegative;
    addFactors(Unary->getSubExpr(), Out, Depth + 1);
  } else {
    Out.Factors.push_back(bare(E));
  }
}

static void addTerms(const Expr *E, bool IsNegative, Sum &Out,
                     unsigned Depth = 0) {
  std::optional<Binary> B = asBinary(E);
  if (canSplit(E, Depth) && B && (B->Op == BO_Add || B->Op == BO_Sub)) {
    addTerms(B->Left, IsNegative, Out, Depth + 1);
    addTerms(B->Right, IsNegative != (B->Op == BO_Sub), Out, Depth + 1);
  } else {
    addFactors(E, Out.emplace_back(Coefficient{IsNegative, {}}));
  }
}

/// The value that \p Step leaves in its target. Empty if it is not a sum.
static Sum valueOf(const Assignment &Step) {
  Sum Result;
  if (Step.Op != BO_Assign)
    Result.push_back({false, {bare(Step.Target)}});
  if (Step.Op == BO_MulAssign)
    addFactors(Step.Value, Result.front());
  else if (Step.Op == BO_Assign || Step.Op == BO_AddAssign ||
           Step.Op == BO_SubAssign)
    addTerms(Step.Value, Step.Op == BO_SubAssign, Result);
  else
    Result.clear();
  return Result;
}

/// Removes the first of \p Items that satisfies \p Wanted.
template <class T, class Test>
static std::optional<T> take(std::vector<T> &Items, Test Wanted) {
  auto Found = llvm::find_if(Items, Wanted);
  if (Found == Items.end())
    return std::nullopt;
  T Item = *Found;
  Items.erase(Found);
  return Item;
}

static void multiply(Coefficient &X, const Coefficient &Y) {
  X.IsNegative ^= Y.IsNegative;
  X.IsDivided |= Y.IsDivided;
  llvm::append_range(X.Factors, Y.Factors);
}

static const VarDecl *counterOf(const ForStmt *Loop) {
  const Expr *Step = Loop->getInc() ? bare(Loop->getInc()) : nullptr;
  if (const auto *Unary = dyn_cast_or_null<UnaryOperator>(Step))
    return variableOf(Unary->getSubExpr());
  const auto *Assign = dyn_cast_or_null<BinaryOperator>(Step);
  return Assign ? variableOf(Assign->getLHS()) : nullptr;
}

static bool stepsByOne(const ForStmt *Loop, const ASTContext &Context) {
  if (const auto *Unary = dyn_cast<UnaryOperator>(bare(Loop->getInc())))
    return Unary->isIncrementOp();
  std::optional<Binary> B = asBinary(Loop->getInc());
  if (B->Op == BO_Assign) {
    B = asBinary(B->Right);
    if (!B || B->Op != BO_Add || variableOf(B->Left) != counterOf(Loop))
      return false;
  } else if (B->Op != BO_AddAssign) {
    return false;
  }
  return foldInteger(B->Right, Context) == 1;
}

/// The bound of "for (i = 0; i < bound; ++i)", or null for any other loop.
static const Expr *boundOf(const ForStmt *Loop, const ASTContext &Context) {
  const VarDecl *Counter = counterOf(Loop);
  if (!Counter || !Loop->getCond() || !stepsByOne(Loop, Context))
    return nullptr;
  const Expr *Start = nullptr;
  if (const auto *D = dyn_cast_or_null<DeclStmt>(Loop->getInit());
      D && D->isSingleDecl() && D->getSingleDecl() == Counter)
    Start = Counter->getInit();
  else if (const auto *B = dyn_cast_or_null<BinaryOperator>(Loop->getInit());
           B && B->getOpcode() == BO_Assign &&
           variableOf(B->getLHS()) == Counter)
    Start = B->getRHS();
  std::optional<Binary> Test = asBinary(Loop->getCond());
  if (!Start || foldInteger(Start, Context) != 0 || !Test)
    return nullptr;
  if ((Test->Op == BO_LT || Test->Op == BO_NE) &&
      variableOf(Test->Left) == Counter)
    return bare(Test->Right);
  if (Test->Op == BO_GT && variableOf(Test->Right) == Counter)
    return bare(Test->Left);
  return nullptr;
}

void Matcher::flatten(const Stmt *S, std::vector<const ForStmt *> Loops) {
  if (++Statements > MaxStatements)
    return;
  const auto *E = dyn_cast<Expr>(S);
  if (const auto *For = dyn_cast<ForStmt>(S); For && Loops.size() < 3) {
    AllLoops.push_back(For);
    Loops.push_back(For);
    if (const VarDecl *Counter = counterOf(For))
      Counters.push_back(Counter);
    flatten(For->getBody(), Loops);
  } else if (isa<CompoundStmt>(S)) {
    for (const Stmt *Child : S->children())
      flatten(Child, Loops);
  } else if (const auto *Hinted = dyn_cast<AttributedStmt>(S)) {
    HasOtherWork = true;
    flatten(Hinted->getSubStmt(), Loops);
  } else if (const auto *If = dyn_cast<IfStmt>(S)) {
    HasOtherWork = true;
    flatten(If->getThen(), Loops);
  } else if (const auto *Group = dyn_cast<DeclStmt>(S)) {
    for (const Decl *D : Group->decls()) {
      const auto *V = dyn_cast<VarDecl>(D);
      HasOtherWork |= !V || !V->hasLocalStorage() ||
                      (!V->getInit() && !V->getType()->isArithmeticType());
      if (V && V->getInit())
        Steps.push_back({Loops, V, nullptr, BO_Assign, V->getInit()});
    }
  } else if (std::optional<Binary> B = E ? asBinary(E) : std::nullopt;
             B && BinaryOperator::isAssignmentOp(B->Op)) {
    Steps.push_back({Loops, variableOf(B->Left), B->Left, B->Op, B->Right});
  } else {
    HasOtherWork = true;
  }
}

bool Matcher::varies(const Expr *E) const {
  bool Varies = false;
  forEachNode(E, [&](const Stmt *S) {
    if (const auto *Name = dyn_cast<DeclRefExpr>(S))
      Varies |= llvm::is_contained(Counters, Name->getDecl());
  });
  return Varies;
}

bool Matcher::linearize(const Expr *E, std::vector<const Expr *> Scale,
                        Affine &Out, unsigned Depth) const {
  E = bare(E);
  if (Depth > MaxDepth)
    return false;
  if (!varies(E)) {
    Out.IsPlain &= Scale.empty();
    Out.Offsets.push_back(E);
    return true;
  }
  if (const VarDecl *Counter = variableOf(E)) {
    Out.Terms.emplace_back(Counter, Scale);
    return true;
  }
  if (const auto *Cast = dyn_cast<ExplicitCastExpr>(E)) {
    // Only a cast to 64 bits is sure to lose nothing.
    Out.IsPlain &= !E->isTypeDependent() && E->getType()->isIntegerType() &&
                   Context.getTypeSize(E->getType()) >= 64;
    return linearize(Cast->getSubExpr(), Scale, Out, Depth + 1);
  }
  std::optional<Binary> B = asBinary(E);
  if (B && B->Op == BO_Mul && varies(B->Left) != varies(B->Right)) {
    bool IsLeft = varies(B->Left);
    Scale.push_back(bare(IsLeft ? B->Right : B->Left));
    return linearize(IsLeft ? B->Left : B->Right, Scale, Out, Depth + 1);
  }
  if (!B || (B->Op != BO_Add && (B->Op != BO_Sub || varies(B->Right))))
    return false;
  Out.IsPlain &= B->Op == BO_Add;
  return linearize(B->Left, Scale, Out, Depth + 1) &&
         linearize(B->Right, Scale, Out, Depth + 1);
}

std::optional<Element> Matcher::elementOf(const Expr *E) const {
  Element Result;
  Result.Whole = Result.Base = bare(E);
  if (const auto *Cast = dyn_cast<ExplicitCastExpr>(Result.Base)) {
    Result.Base = bare(Cast->getSubExpr());
    Result.Obstacle = "an element is converted by a cast";
  }
  // Subscripts are peeled off from the last, until what is left stays put.
  std::vector<const Expr *> Indices;
  while (varies(Result.Base) && Indices.size() < 2) {
    const Expr *Inner = nullptr;
    const auto *Unary = dyn_cast<UnaryOperator>(Result.Base);
    const auto *Call = dyn_cast<CallExpr>(Result.Base);
    const auto *Operator = dyn_cast<CXXOperatorCallExpr>(Result.Base);
    if (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(Result.Base)) {
      Inner = Subscript->getLHS();
      Indices.push_back(Subscript->getRHS());
    } else if (Unary && Unary->getOpcode() == UO_Deref && Indices.empty()) {
      // The pointer is found among the offsets below.
      Indices.push_back(Unary->getSubExpr());
      Result.Base = nullptr;
      break;
    } else if (Operator && Operator->getOperator() == OO_Subscript &&
               Operator->getNumArgs() == 2) {
      Inner = Operator->getArg(0);
      Indices.push_back(Operator->getArg(1));
      if (!isStandardContainer(bare(Inner)->getType()))
        Result.Obstacle =
            "an element is reached through an overloaded operator";
    } else if (const auto *Method = dyn_cast<CXXMemberCallExpr>(Result.Base);
               Method && Method->getNumArgs() != 0 &&
               Method->getNumArgs() + Indices.size() <= 2) {
      Inner = Method->getImplicitObjectArgument();
      if (!Inner)
        return std::nullopt;
      for (unsigned Left = Method->getNumArgs(); Left != 0; --Left)
        Indices.push_back(Method->getArg(Left - 1));
      Result.Obstacle = "an element is reached through a member function, "
                        "which may check or move it";
    } else if (Call && Indices.empty() &&
               (Operator
                    ? Operator->getOperator() == OO_Call &&
                          Call->getNumArgs() == 3
                    : Call->isTypeDependent() && Call->getNumArgs() == 2)) {
      Inner = Operator ? Call->getArg(0) : Call->getCallee();
      Indices = {Call->getArg(Call->getNumArgs() - 1),
                 Call->getArg(Call->getNumArgs() - 2)};
      Result.Obstacle = "an element is reached through an overloaded operator";
    } else {
      return std::nullopt;
    }
    Result.Base = bare(Inner);
    if (Indices.size() == 1 && varies(Inner) &&
        !Result.Base->getType()->isArrayType())
      Result.Obstacle = "the rows of a matrix are separate objects, which "
                        "need not be evenly spaced";
  }
  if (Result.Base && varies(Result.Base))
    return std::nullopt;

  Affine Form;
  for (auto [Position, Index] : llvm::enumerate(Indices))
    if (!linearize(Index, {}, Form, 0) ||
        (Indices.size() == 2 && Form.Terms.size() != Position + 1))
      return std::nullopt;
  if (Form.Terms.size() != 2 || Form.Terms[0].first == Form.Terms[1].first)
    return std::nullopt;
  if (!Result.Base) {
    Result.Base = take(Form.Offsets, [](const Expr *Offset) {
                    return !Offset->getType()->isIntegerType();
                  }).value_or(nullptr);
    if (!Result.Base)
      return std::nullopt;
  }

  auto &Column = Form.Terms[0], &Row = Form.Terms[1];
  if (Indices.size() == 1) {
    if (!Column.second.empty())
      std::swap(Column, Row);
    // With no stride at all, this is a convolution.
    if (Row.second.empty())
      return std::nullopt;
    Result.Index = bare(Indices[0]);
    Result.Stride = Row.second.back();
    Row.second.pop_back();
    Result.Offsets = std::exchange(Form.Offsets, {});
  }
  Result.Row = Row.first;
  Result.Column = Column.first;
  if (!Form.IsPlain || !Row.second.empty() || !Column.second.empty() ||
      !Form.Offsets.empty())
    Result.Obstacle = OddIndex;
  return Result;
}

bool Matcher::isTarget(const Assignment &Step, const Expr *E) const {
  return Step.Variable ? variableOf(E) == Step.Variable
                       : isSame(Step.Target, E, Context);
}

/// The one product that \p Step adds to its target.
std::optional<Coefficient> Matcher::addendOf(const Assignment &Step) const {
  Sum Terms = valueOf(Step);
  bool Accumulates = take(Terms, [&](const Coefficient &Term) {
                       return !Term.IsNegative && !Term.IsDivided &&
                              Term.Factors.size() == 1 &&
                              isTarget(Step, Term.Factors[0]);
                     }).has_value();
  return Accumulates && Terms.size() == 1 ? std::optional(Terms[0])
                                          : std::nullopt;
}

/// Finds the matrices, if Steps[Index] is the heart of a product.
bool Matcher::matchUpdate(size_t Index) {
  const Assignment &Step = Steps[Index];
  std::optional<Coefficient> Addend = addendOf(Step);
  if (Step.Loops.size() != 3 || !Addend)
    return false;
  P = {};
  P.Counters = Counters;
  P.Alpha = *Addend;
  Hoisted = nullptr;
  if (const Assignment *Before = Index ? &Steps[Index - 1] : nullptr;
      Before && Before->Variable && Before->Op == BO_Assign &&
      Before->Loops.size() >= 2 && Before->Loops[1] == Step.Loops[1] &&
      take(P.Alpha.Factors,
           [&](const Expr *E) { return isTarget(*Before, E); })) {
    Hoisted = Before;
    addFactors(Before->Value, P.Alpha);
  }

  auto Varies = [&](const Expr *E) { return varies(E); };
  std::optional<const Expr *> X = take(P.Alpha.Factors, Varies);
  std::optional<const Expr *> Y = take(P.Alpha.Factors, Varies);
  if (!Y || llvm::any_of(P.Alpha.Factors, Varies))
    return false;
  std::optional<Element> A = elementOf(*X), B = elementOf(*Y), C;
  if (!Step.Variable)
    C = elementOf(Step.Target);
  else
    for (size_t Later = Index + 1; Later < Steps.size() && !C; ++Later)
      if (!Steps[Later].Variable)
        C = elementOf(Steps[Later].Target);
  if (!A || !B || !C)
    return false;

  if (!A->uses(C->Row))
    std::swap(A, B);
  const VarDecl *Inner = A->Row == C->Row ? A->Column : A->Row;
  if (!A->uses(C->Row) || !B->uses(C->Column) || !B->uses(Inner) ||
      C->uses(Inner))
    return false;
  P.I.Counter = C->Row;
  P.J.Counter = C->Column;
  P.K.Counter = Inner;
  for (auto [Level, Loop] : llvm::enumerate(Step.Loops))
    P.Nesting[Level] = counterOf(Loop);
  for (Axis *Each : {&P.I, &P.J, &P.K}) {
    size_t Level = llvm::find(P.Nesting, Each->Counter) - P.Nesting.begin();
    if (Level == P.Nesting.size())
      return false;
    Each->Bound = boundOf(Step.Loops[Level], Context);
  }
  P.A = *A;
  P.B = *B;
  P.C = *C;
  return !Step.Variable || P.Nesting[2] == Inner;
}

/// Whether \p E, evaluated by \p Step, visits each element of C once. The
/// inner of the two loops may be a twin of the product's own.
bool Matcher::isOutput(const Expr *E, const Assignment &Step) const {
  std::optional<Element> X = E ? elementOf(E) : std::nullopt;
  auto Same = [&](const Expr *First, const Expr *Second) {
    return First && Second ? isSame(First, Second, Context) : First == Second;
  };
  if (!X || !X->Obstacle.empty() || Step.Loops.size() != 2 ||
      !P.C.uses(P.Nesting[0]) || !Same(X->Base, P.C.Base) ||
      !Same(X->Stride, P.C.Stride) ||
      !std::ranges::equal(X->Offsets, P.C.Offsets, Same))
    return false;
  bool RowIsOuter = P.Nesting[0] == P.C.Row;
  return (RowIsOuter ? X->Row : X->Column) == P.Nesting[0] &&
         (RowIsOuter ? X->Column : X->Row) == counterOf(Step.Loops[1]) &&
         Same(boundOf(Step.Loops[1], Context),
              RowIsOuter ? P.J.Bound : P.I.Bound);
}

bool Matcher::takeOutput(Coefficient &Term, const Assignment &Step) const {
  return take(Term.Factors, [&](const Expr *E) { return isOutput(E, Step); })
      .has_value();
}

/// Reads beta from a step that sets its target to 0 or to beta * C.
bool Matcher::matchStart(const Assignment &Step) {
  P.Beta.reset();
  llvm::APFloat Value(1.0);
  if (Step.Op == BO_Assign && !Step.Value->isInstantiationDependent() &&
      !varies(Step.Value) && Step.Value->EvaluateAsFloat(Value, Context))
    return Value.isZero();
  Sum Terms = valueOf(Step);
  if (Terms.size() != 1 || !takeOutput(Terms[0], Step))
    return false;
  P.Beta = Terms[0];
  return true;
}

/// Reads "C = alpha * Total + beta * C".
bool Matcher::matchStore(const Assignment &Step, const VarDecl *Total) {
  Sum Terms = valueOf(Step);
  std::optional<Coefficient> Scale = take(Terms, [&](Coefficient &Term) {
    return take(Term.Factors,
                [&](const Expr *E) { return variableOf(E) == Total; })
        .has_value();
  });
  if (!Scale || Terms.size() > (P.Beta ? 0 : 1) || !isOutput(Step.Target, Step))
    return false;
  multiply(P.Alpha, *Scale);
  if (P.Beta)
    multiply(*P.Beta, *Scale);
  if (Terms.empty())
    return true;
  bool IsOld = takeOutput(Terms[0], Step);
  P.Beta = Terms[0];
  return IsOld;
}

/// Whether the other steps complete the product that Steps[Index] computes.
bool Matcher::matchRest(size_t Index) {
  const Assignment &Update = Steps[Index];
  size_t Before = Index - (Hoisted != nullptr);
  size_t After = Steps.size() - Index - 1;
  if (Hoisted) {
    // Outside the innermost loop, its counter would hold a stale value.
    bool IsStale = false;
    forEachNode(Hoisted->Value, [&](const Stmt *S) {
      if (const auto *Name = dyn_cast<DeclRefExpr>(S))
        IsStale |= Name->getDecl() == P.Nesting[2];
    });
    if (Hoisted->Loops.size() == 2 ? IsStale : Hoisted->Loops != Update.Loops)
      return false;
    P.Scalars.push_back(Hoisted->Variable);
  }
  if (HasOtherWork || Before > 1)
    return false;

  if (Update.Variable) {
    P.Scalars.push_back(Update.Variable);
    std::vector Around(Update.Loops.begin(), Update.Loops.end() - 1);
    return Before == 1 && After == 1 && AllLoops.size() == 3 &&
           Steps[0].Variable == Update.Variable && Steps[0].Loops == Around &&
           Steps.back().Loops == Around &&
           !(Hoisted && Hoisted->Variable == Update.Variable) &&
           matchStart(Steps[0]) && matchStore(Steps.back(), Update.Variable);
  }
  P.Beta = Coefficient();
  P.OnlyAccumulates = Before == 0;
  if (After != 0 || P.OnlyAccumulates)
    return After == 0 && AllLoops.size() == 3;
  // In the loop over K, it would undo what was added before.
  if (P.Nesting[1] == P.K.Counter && Steps[0].Loops.back() == Update.Loops[1])
    return false;
  return isOutput(Steps[0].Target, Steps[0]) &&
         AllLoops.size() == (Steps[0].Loops[1] == Update.Loops[1] ? 3 : 4) &&
         matchStart(Steps[0]);
}

std::optional<Product> Matcher::match(const ForStmt *Root) {
  flatten(Root, {});
  for (size_t Index = 0; Index < Steps.size() && Statements <= MaxStatements;
       ++Index) {
    if (!matchUpdate(Index))
      continue;
    if (!P.I.Bound || !P.J.Bound || !P.K.Bound)
      P.Obstacle = "a loop is not of the form for (i = 0; i < n; ++i)";
    for (const Element *E : {&P.A, &P.B, &P.C})
      if (P.Obstacle.empty())
        P.Obstacle = E->Obstacle;
    if (P.Obstacle.empty() && !matchRest(Index))
      P.Obstacle = OtherWork;
    if (P.Obstacle.empty() &&
        (P.Alpha.IsDivided || (P.Beta && P.Beta->IsDivided)))
      P.Obstacle = "it divides, where BLAS can only multiply; write the "
                   "divisor as a factor, such as 0.5";
    return P;
  }
  return std::nullopt;
}

std::optional<Product> accel::scan::matchProduct(const ForStmt *Loop,
                                                 const ASTContext &Context) {
  return Matcher(Context).match(Loop);
}
