//===- Body.cpp - What is certain about a function's variables ------------===//

#include "Scan/Body.h"

#include "Scan/Signature.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace accel;
using namespace accel::scan;
using namespace clang;

void scan::forEachNode(const Stmt *Root,
                       llvm::function_ref<void(const Stmt *)> Visit) {
  // Generated code has sums that are too deep for recursion.
  SmallVector<const Stmt *, 32> Pending{Root};
  while (!Pending.empty()) {
    const Stmt *S = Pending.pop_back_val();
    if (!S)
      continue;
    Visit(S);
    size_t First = Pending.size();
    Pending.append(S->child_begin(), S->child_end());
    std::reverse(Pending.begin() + First, Pending.end());
  }
}

const VarDecl *scan::variableOf(const Expr *E) {
  const auto *Name =
      E ? dyn_cast<DeclRefExpr>(E->IgnoreParenImpCasts()) : nullptr;
  return Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
}

StringRef scan::blasNameOf(const FunctionDecl *F) {
  if (!F)
    return "";
  const auto *Label = F->getAttr<AsmLabelAttr>();
  StringRef Name = Label                ? Label->getLabel()
                   : F->getIdentifier() ? F->getName()
                                        : "";
  return parseBlasSymbol(Name) && (Label || F->isExternC()) ? Name : "";
}

const FunctionDecl *scan::blasCalleeOf(const CallExpr *Call) {
  const Expr *Callee = Call->getCallee()->IgnoreParenCasts();
  if (const auto *Unary = dyn_cast<UnaryOperator>(Callee))
    Callee = Unary->getSubExpr()->IgnoreParenCasts();
  const NamedDecl *Named = nullptr;
  if (const auto *Name = dyn_cast<DeclRefExpr>(Callee))
    Named = Name->getDecl();
  else if (const auto *Lookup = dyn_cast<UnresolvedLookupExpr>(Callee);
           Lookup && Lookup->getNumDecls() == 1)
    Named = Lookup->decls_begin()->getUnderlyingDecl();
  const auto *F = dyn_cast_or_null<FunctionDecl>(Named);
  return blasNameOf(F).empty() ? nullptr : F;
}

std::optional<int64_t> scan::foldInteger(const Expr *E,
                                         const ASTContext &Context) {
  Expr::EvalResult Result;
  if (E->isInstantiationDependent() || !E->EvaluateAsInt(Result, Context))
    return std::nullopt;
  return Result.Val.getInt().tryExtValue();
}

Body::Body(const ASTContext &Context, const FunctionDecl *Function,
           ArrayRef<const Stmt *> Roots)
    : Context(Context), Function(Function) {
  if (Function)
    for (const ParmVarDecl *Parameter : Function->parameters())
      Declarations[Parameter] = nullptr;
  for (const Stmt *Root : Roots) {
    forEachNode(Root, [&](const Stmt *S) {
      Order.try_emplace(S, Order.size());
      for (const Stmt *Child : S->children())
        if (Child)
          Parents[Child] = S;
      HasLabels |= isa<LabelStmt>(S);
      if (const auto *Group = dyn_cast<DeclStmt>(S)) {
        for (const Decl *D : Group->decls())
          if (const auto *V = dyn_cast<VarDecl>(D);
              V && !V->hasExternalStorage())
            Declarations[V] = S;
      } else if (const auto *Name = dyn_cast<DeclRefExpr>(S)) {
        if (const VarDecl *V = variableOf(Name))
          Uses[V].push_back(classify(Name));
      }
    });
  }
}

bool Body::contains(const Stmt *Outer, const Stmt *Inner) const {
  while (Inner && Inner != Outer)
    Inner = parent(Inner);
  return Inner != nullptr;
}

bool Body::isBlasInput(const Stmt *Address) const {
  while (isa_and_nonnull<ParenExpr, CastExpr>(parent(Address)))
    Address = parent(Address);
  const auto *Call = dyn_cast_or_null<CallExpr>(parent(Address));
  const FunctionDecl *Callee = Call ? blasCalleeOf(Call) : nullptr;
  if (!Callee)
    return false;
  size_t Index = llvm::find(Call->arguments(), Address) - Call->arg_begin();
  return roleAt(*parseBlasSymbol(blasNameOf(Callee)), Index) != Arg::C;
}

Body::Use Body::classify(const DeclRefExpr *Name) const {
  const Stmt *S = Name;
  while (isa_and_nonnull<ParenExpr>(parent(S)))
    S = parent(S);
  const Stmt *User = parent(S);
  if (Name->isNonOdrUse() == NOUR_Unevaluated)
    return {Access::Read, Name};

  if (const auto *Cast = dyn_cast_or_null<CastExpr>(User)) {
    CastKind Kind = Cast->getCastKind();
    // Others may cast const away, but std::max and its like do not.
    const auto *Call = dyn_cast_or_null<CallExpr>(parent(Cast));
    bool IsStandardRead =
        Kind == CK_NoOp && Cast->getType().isConstQualified() && Call &&
        Call->getDirectCallee() && Call->getDirectCallee()->isInStdNamespace();
    if (Kind == CK_LValueToRValue || Kind == CK_ToVoid || IsStandardRead)
      return {Access::Read, Name};
  } else if (const auto *Binary = dyn_cast_or_null<BinaryOperator>(User);
             Binary && Binary->isAssignmentOp() && Binary->getLHS() == S) {
    return {Binary->getOpcode() == BO_Assign ? Access::Assign : Access::Modify,
            Binary};
  } else if (const auto *Unary = dyn_cast_or_null<UnaryOperator>(User)) {
    if (Unary->isIncrementDecrementOp())
      return {Access::Modify, Name};
    S = Unary;
  }
  return {isBlasInput(S) ? Access::Read : Access::Escape, Name};
}

ArrayRef<Body::Use> Body::usesOf(const VarDecl *V) const {
  auto Found = Uses.find(V);
  return Found == Uses.end() ? ArrayRef<Use>() : ArrayRef(Found->second);
}

bool Body::isPrivate(const VarDecl *V) const {
  return owns(V) && !V->getType()->isReferenceType() &&
         !V->getType().isVolatileQualified() && !V->hasAttr<CleanupAttr>() &&
         !V->hasAttr<BlocksAttr>() && llvm::none_of(usesOf(V), [](Use U) {
           return U.Kind == Access::Escape;
         });
}

bool Body::isUnchanged(const VarDecl *V) const {
  if (V->getType().isConstant(Context))
    return !V->getType().isVolatileQualified();
  return isPrivate(V) &&
         llvm::all_of(usesOf(V), [](Use U) { return U.Kind == Access::Read; });
}

const Expr *Body::onlyValue(const VarDecl *V) const {
  if (isa<ParmVarDecl>(V))
    return nullptr;
  if (isUnchanged(V))
    return V->getAnyInitializer();
  // A read before the one assignment would be of an indeterminate value.
  if (!isPrivate(V) || !V->hasLocalStorage())
    return nullptr;
  SmallVector<const Expr *> Values;
  if (V->getInit())
    Values.push_back(V->getInit());
  for (Use U : usesOf(V)) {
    if (U.Kind == Access::Modify)
      return nullptr;
    if (U.Kind == Access::Assign)
      Values.push_back(cast<BinaryOperator>(U.Where)->getRHS());
  }
  if (V->getType()->isPointerType())
    llvm::erase_if(Values, [&](const Expr *E) {
      E = E->IgnoreParenCasts();
      return isa<CXXNullPtrLiteralExpr, GNUNullExpr>(E) ||
             foldInteger(E, Context) == 0;
    });
  return Values.size() == 1 ? Values.front() : nullptr;
}

/// Whether \p S starts by assigning to \p V.
static bool assigns(const Stmt *S, const VarDecl *V) {
  if (const auto *For = dyn_cast_or_null<ForStmt>(S))
    S = For->getInit();
  const auto *Binary = dyn_cast_or_null<BinaryOperator>(S);
  if (Binary && Binary->isCommaOp())
    return assigns(Binary->getLHS(), V) || assigns(Binary->getRHS(), V);
  return Binary && Binary->getOpcode() == BO_Assign &&
         variableOf(Binary->getLHS()) == V;
}

/// Whether \p V is assigned on every path from \p Loop to \p Read, in a
/// function without labels.
bool Body::isSetBefore(const VarDecl *V, const Stmt *Read,
                       const Stmt *Loop) const {
  for (const Stmt *S = Read; parent(S); S = parent(S)) {
    const Stmt *Outer = parent(S);
    if (const auto *For = dyn_cast<ForStmt>(Outer);
        For && S != For->getInit() && assigns(For, V) && !contains(For, Loop))
      return true;
    if (!isa<CompoundStmt>(Outer))
      continue;
    bool IsSet = false;
    for (const Stmt *Earlier : Outer->children()) {
      if (isa<SwitchCase>(Earlier) || contains(Earlier, Loop))
        IsSet = false;
      else if (Earlier != S)
        IsSet |= assigns(Earlier, V);
      if (Earlier == S)
        break;
    }
    if (IsSet)
      return true;
  }
  return false;
}

bool Body::isReadAfter(const VarDecl *V, const Stmt *Loop) const {
  if (!isPrivate(V) || !V->hasLocalStorage())
    return true;
  // What comes earlier runs again only within a loop around both.
  const Stmt *Outermost = Loop;
  for (const Stmt *S = Loop; S; S = parent(S))
    if (isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(S))
      Outermost = S;
  return llvm::any_of(usesOf(V), [&](Use U) {
    if (U.Kind == Access::Assign || contains(Loop, U.Where))
      return false;
    if (const auto *Cast = dyn_cast_or_null<CastExpr>(parent(U.Where)))
      if (Cast->getType()->isVoidType())
        return false;
    if (!HasLabels)
      return Order.lookup(U.Where) > Order.lookup(Outermost) &&
             !isSetBefore(V, U.Where, Loop);
    // A goto may land anywhere but in a later loop that has no label itself.
    for (const Stmt *S = U.Where; parent(S); S = parent(S)) {
      const Stmt *Outer = parent(S);
      const auto *For = dyn_cast<ForStmt>(Outer);
      if (!For || S == For->getInit() || !assigns(For, V) ||
          contains(For, Loop))
        continue;
      bool CanEnter = false;
      forEachNode(For, [&](const Stmt *T) { CanEnter |= isa<LabelStmt>(T); });
      return CanEnter;
    }
    return true;
  });
}

static std::optional<int64_t> apply(BinaryOperatorKind Op, int64_t X,
                                    int64_t Y) {
  switch (Op) {
    // clang-format off
  case BO_Add:  return llvm::checkedAdd(X, Y);
  case BO_Sub:  return llvm::checkedSub(X, Y);
  case BO_Mul:  return llvm::checkedMul(X, Y);
  case BO_Div:  return Y > 0 ? std::optional(X / Y) : std::nullopt;
  case BO_LT:   return X < Y;
  case BO_LE:   return X <= Y;
  case BO_GT:   return X > Y;
  case BO_GE:   return X >= Y;
  case BO_EQ:   return X == Y;
  case BO_NE:   return X != Y;
  case BO_LAnd: return X && Y;
  case BO_LOr:  return X || Y;
  default:      return std::nullopt;
    // clang-format on
  }
}

std::optional<int64_t> Body::constant(const Expr *E, unsigned Depth) const {
  if (!E || Depth > MaxDepth || E->isInstantiationDependent() ||
      !E->getType()->isIntegralOrEnumerationType())
    return std::nullopt;
  if (std::optional<int64_t> Value = foldInteger(E, Context))
    return Value;

  E = E->IgnoreParens();
  std::optional<int64_t> Value;
  if (const auto *Cast = dyn_cast<CastExpr>(E)) {
    Value = constant(Cast->getSubExpr(), Depth + 1);
  } else if (const VarDecl *V = variableOf(E)) {
    Value = constant(onlyValue(V), Depth + 1);
  } else if (const auto *Binary = dyn_cast<BinaryOperator>(E)) {
    std::optional<int64_t> X = constant(Binary->getLHS(), Depth + 1);
    std::optional<int64_t> Y =
        X ? constant(Binary->getRHS(), Depth + 1) : std::nullopt;
    if (Y)
      Value = apply(Binary->getOpcode(), *X, *Y);
  }
  // What would wrap around is left unknown.
  unsigned Bits = Context.getIntWidth(E->getType());
  bool Fits = Value && (E->getType()->isSignedIntegerOrEnumerationType()
                            ? llvm::isIntN(Bits, *Value)
                            : *Value >= 0 && llvm::isUIntN(Bits, *Value));
  return Fits ? Value : std::nullopt;
}

std::optional<int64_t> Body::pointee(const Expr *E, unsigned Depth) const {
  if (!E || Depth > MaxDepth)
    return std::nullopt;
  E = E->IgnoreParenCasts();
  if (const auto *Text = dyn_cast<StringLiteral>(E))
    return Text->getLength() ? Text->getCodeUnit(0) : 0;
  if (const auto *Literal = dyn_cast<CompoundLiteralExpr>(E))
    return pointee(Literal->getInitializer(), Depth + 1);
  if (const auto *List = dyn_cast<InitListExpr>(E))
    return List->getNumInits() ? pointee(List->getInit(0), Depth + 1)
                               : std::nullopt;
  if (const auto *Unary = dyn_cast<UnaryOperator>(E);
      Unary && Unary->getOpcode() == UO_AddrOf)
    return Unary->getSubExpr()->getType()->isPointerType()
               ? std::nullopt
               : pointee(Unary->getSubExpr(), Depth + 1);
  const VarDecl *V = variableOf(E);
  if (V && !V->getType()->isIntegralOrEnumerationType())
    return pointee(onlyValue(V), Depth + 1);
  return constant(E, Depth);
}

bool Body::isDead(const Stmt *S) const {
  for (; parent(S); S = parent(S)) {
    const Stmt *Outer = parent(S);
    const auto *If = dyn_cast<IfStmt>(Outer);
    if (!If || (S != If->getThen() && S != If->getElse()))
      continue;
    std::optional<int64_t> Value = constant(If->getCond());
    if (Value && (*Value != 0) != (S == If->getThen()))
      return true;
  }
  return false;
}

bool Body::isConditional(const Stmt *S) const {
  while (S && !isa<IfStmt, SwitchStmt, ConditionalOperator>(S))
    S = parent(S);
  return S != nullptr;
}
