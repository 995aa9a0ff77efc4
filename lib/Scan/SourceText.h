//===- SourceText.h - A file as it is written -----------------------------===//
//
// The syntax tree has no comments, no directives and no code that this
// configuration skips. A rewrite has to respect all three.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_SCAN_SOURCETEXT_H
#define ACCEL_SCAN_SOURCETEXT_H

#include "Scan/Results.h"

namespace accel::scan {

/// What takes the place of a loop nest.
struct Replacement {
  /// All must hold for the call to be made.
  Strings Guards;
  std::string Callee;
  Strings Arguments;
  /// The loops run where a guard fails.
  bool KeepsLoops = false;
  /// Variables declared outside the loops, which may now be unused.
  Strings Leftovers;
  /// The nest is the whole body of another statement.
  bool NeedsBraces = false;
};

class SourceText {
public:
  /// \p Text is followed by a null character.
  explicit SourceText(StringRef Text);

  /// Where the statement ends whose last token, but for a semicolon, starts at
  /// \p Last. Nothing if a macro or a directive is in the way.
  std::optional<size_t> statementEnd(size_t Last) const;

  bool hasDirective(size_t Begin, size_t End) const;

  /// Whether an #if or its like comes before \p Offset.
  bool hasConditionalBefore(size_t Offset) const;

  /// Where the token \p Word is, outside directives, from \p Begin to \p End.
  std::vector<size_t> find(StringRef Word, size_t Begin, size_t End) const;

  /// Whether a pragma, or a macro that may hold one, applies to the statement
  /// at \p Begin.
  bool hasPragmaBefore(size_t Begin) const;

  /// Where an #include can go: after those at the top, and unconditionally.
  size_t includeOffset() const;

  /// Includes cblas.h, with the macros \p Hidden undefined meanwhile.
  Edit includeCblas(ArrayRef<std::string> Hidden) const;

  /// Replaces a nest, in the file's own indentation and line ends.
  Edit replace(size_t Begin, size_t End, const Replacement &New) const;

private:
  /// A token, a comment, or a whole directive.
  struct Piece {
    enum Category : uint8_t { Code, Comment, Directive } Kind;
    size_t Begin, End;
    /// The token, or the directive's first words.
    std::vector<StringRef> Words;
  };

  ArrayRef<Piece> between(size_t Begin, size_t End) const;
  StringRef indentAt(size_t Offset) const;

  StringRef Text;
  StringRef LineEnd;
  std::vector<Piece> Pieces;
};

} // namespace accel::scan

#endif // ACCEL_SCAN_SOURCETEXT_H
