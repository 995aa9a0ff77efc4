//===- Body.h - What is certain about a function's variables --------------===//
//
// Every answer rests on a list of all the places where a variable is named,
// and holds along every path. A variable whose address goes anywhere but to an
// input of a BLAS routine has escaped, and nothing is known about it.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_SCAN_BODY_H
#define ACCEL_SCAN_BODY_H

#include "Blas/Symbol.h"

#include "clang/AST/ExprCXX.h"

namespace accel::scan {

/// How far an expression, or a chain of definitions, is followed.
inline constexpr unsigned MaxDepth = 16;

/// Applies \p Visit to \p Root and all that is in it, in the source's order.
void forEachNode(const clang::Stmt *Root,
                 llvm::function_ref<void(const clang::Stmt *)> Visit);

/// The variable that \p E names, if any.
const clang::VarDecl *variableOf(const clang::Expr *E);

/// The name by which the linker knows \p F, if that is a BLAS symbol.
llvm::StringRef blasNameOf(const clang::FunctionDecl *F);

/// The BLAS function that \p Call calls by name, perhaps through a cast.
const clang::FunctionDecl *blasCalleeOf(const clang::CallExpr *Call);

/// The value of \p E, if the compiler can fold it.
std::optional<int64_t> foldInteger(const clang::Expr *E,
                                   const clang::ASTContext &Context);

class Body {
public:
  /// \p Function is null for the initializer of a variable.
  Body(const clang::ASTContext &Context, const clang::FunctionDecl *Function,
       llvm::ArrayRef<const clang::Stmt *> Roots);

  const clang::ASTContext &context() const { return Context; }
  const clang::FunctionDecl *function() const { return Function; }

  const clang::Stmt *parent(const clang::Stmt *S) const {
    return Parents.lookup(S);
  }
  bool contains(const clang::Stmt *Outer, const clang::Stmt *Inner) const;

  /// Whether \p V is one of this function's parameters or variables.
  bool owns(const clang::VarDecl *V) const { return Declarations.contains(V); }
  /// Null for a parameter.
  const clang::Stmt *declarationOf(const clang::VarDecl *V) const {
    return Declarations.lookup(V);
  }

  /// Whether nothing can reach \p V but by its name in this function.
  bool isPrivate(const clang::VarDecl *V) const;
  /// Whether \p V keeps the value that it starts with.
  bool isUnchanged(const clang::VarDecl *V) const;
  /// The only expression that gives \p V a value, null pointers aside.
  const clang::Expr *onlyValue(const clang::VarDecl *V) const;
  /// Whether a value that \p Loop leaves in \p V might be read.
  bool isReadAfter(const clang::VarDecl *V, const clang::Stmt *Loop) const;

  std::optional<int64_t> constant(const clang::Expr *E,
                                  unsigned Depth = 0) const;
  /// The constant that \p E points or refers to.
  std::optional<int64_t> pointee(const clang::Expr *E,
                                 unsigned Depth = 0) const;

  /// Whether a constant condition keeps \p S from running.
  bool isDead(const clang::Stmt *S) const;
  bool isConditional(const clang::Stmt *S) const;

private:
  enum class Access : uint8_t { Read, Assign, Modify, Escape };
  struct Use {
    Access Kind;
    /// The assignment, or else the name.
    const clang::Expr *Where;
  };

  Use classify(const clang::DeclRefExpr *Name) const;
  bool isBlasInput(const clang::Stmt *Address) const;
  llvm::ArrayRef<Use> usesOf(const clang::VarDecl *V) const;
  bool isSetBefore(const clang::VarDecl *V, const clang::Stmt *Read,
                   const clang::Stmt *Loop) const;

  const clang::ASTContext &Context;
  const clang::FunctionDecl *Function;
  llvm::DenseMap<const clang::Stmt *, const clang::Stmt *> Parents;
  llvm::DenseMap<const clang::Stmt *, size_t> Order;
  llvm::DenseMap<const clang::VarDecl *, const clang::Stmt *> Declarations;
  llvm::DenseMap<const clang::VarDecl *, std::vector<Use>> Uses;
  bool HasLabels = false;
};

} // namespace accel::scan

#endif // ACCEL_SCAN_BODY_H
