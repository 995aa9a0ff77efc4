//===- Unit.h - The analyses of one translation unit ----------------------===//

#ifndef ACCEL_SCAN_UNIT_H
#define ACCEL_SCAN_UNIT_H

#include "Scan/Body.h"
#include "Scan/Results.h"
#include "Scan/SourceText.h"

namespace accel::scan {

/// What the analyses of one translation unit share.
struct Unit {
  const clang::ASTContext &Context;
  Results &Found;
  /// The main file, split into tokens when it is first asked for.
  llvm::function_ref<const SourceText &()> Text;
  /// Whether a name is a macro at an offset in the main file.
  llvm::function_ref<bool(StringRef, size_t)> IsMacro;
  /// Whether a name ends up as a macro of a system header.
  llvm::function_ref<bool(StringRef)> IsSystemMacro;

  /// What comes from a macro's body is placed where the macro is used.
  Location locate(clang::SourceLocation Where) const;
  bool isInSystemHeader(clang::SourceLocation Where) const;
};

/// Checks \p F, if it declares a BLAS routine.
void checkDeclaration(Unit &U, const clang::FunctionDecl *F);

/// Lists and checks a call for which blasCalleeOf has an answer.
void checkCall(Unit &U, const Body &In, const clang::CallExpr *Call);

/// Reports the matrix product, if any, whose outermost loop is \p Loop.
void checkNest(Unit &U, const Body &In, const clang::ForStmt *Loop);

} // namespace accel::scan

#endif // ACCEL_SCAN_UNIT_H
