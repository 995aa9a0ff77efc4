//===- Product.h - A loop nest read as a matrix product -------------------===//

#ifndef ACCEL_SCAN_PRODUCT_H
#define ACCEL_SCAN_PRODUCT_H

#include "Scan/Body.h"

namespace accel::scan {

/// A loop's variable, which runs from 0 to below the bound.
struct Axis {
  const clang::VarDecl *Counter = nullptr;
  const clang::Expr *Bound = nullptr;
};

/// An element whose address depends on two counters.
struct Element {
  const clang::Expr *Whole = nullptr;
  /// The array, pointer or container, without the counters.
  const clang::Expr *Base = nullptr;
  /// Column is the counter whose elements are adjacent.
  const clang::VarDecl *Row = nullptr;
  const clang::VarDecl *Column = nullptr;
  /// In Base[Row * Stride + Column + Offsets], the whole index and its parts.
  /// They are null in Base[Row][Column].
  const clang::Expr *Index = nullptr;
  const clang::Expr *Stride = nullptr;
  std::vector<const clang::Expr *> Offsets;
  /// Why BLAS could not address the matrix, if so.
  llvm::StringRef Obstacle;

  bool uses(const clang::VarDecl *V) const { return V == Row || V == Column; }
};

/// A product of scalars. With no factors it is 1 or -1.
struct Coefficient {
  bool IsNegative = false;
  std::vector<const clang::Expr *> Factors;
  /// It is also divided by something, which is not kept.
  bool IsDivided = false;
};

/// C(I, J) = Alpha * the sum over K of A(I, K) * B(K, J), + Beta * C(I, J).
struct Product {
  Axis I, J, K;
  /// The counters of the three loops, from the outermost.
  std::array<const clang::VarDecl *, 3> Nesting{};
  Element A, B, C;
  Coefficient Alpha;
  /// Nothing if the old C is not read.
  std::optional<Coefficient> Beta;
  /// Whether the loops do nothing when K is empty.
  bool OnlyAccumulates = false;
  /// The variables that the loops set.
  std::vector<const clang::VarDecl *> Counters, Scalars;
  /// If this is set, the loops hold a product but are not just that, and only
  /// the elements above can be relied on.
  llvm::StringRef Obstacle;

  bool writes(const clang::VarDecl *V) const {
    return llvm::is_contained(Counters, V) || llvm::is_contained(Scalars, V);
  }
};

std::optional<Product> matchProduct(const clang::ForStmt *Loop,
                                    const clang::ASTContext &Context);

/// Whether \p X and \p Y are the same expression, conversions aside.
bool isSame(const clang::Expr *X, const clang::Expr *Y,
            const clang::ASTContext &Context);

/// Whether \p T is a std::vector or a std::array.
bool isStandardContainer(clang::QualType T);

/// Whether the matrices that start at \p X and \p Y cannot share an element
/// that is written.
bool areDisjoint(const clang::Expr *X, const clang::Expr *Y, const Body &In);

} // namespace accel::scan

#endif // ACCEL_SCAN_PRODUCT_H
