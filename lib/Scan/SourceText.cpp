//===- SourceText.cpp - A file as it is written ---------------------------===//

#include "Scan/SourceText.h"

#include "clang/Basic/LangOptions.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/StringExtras.h"

using namespace accel;
using namespace accel::scan;

constexpr size_t LineWidth = 80;

SourceText::SourceText(StringRef Text) : Text(Text) {
  LineEnd = Text.split('\n').first.ends_with("\r") ? "\r\n" : "\n";
  clang::LangOptions Language;
  Language.LineComment = Language.CPlusPlus = Language.CPlusPlus11 =
      Language.CPlusPlus14 = Language.RawStringLiterals = true;
  clang::Lexer Lexer({}, Language, Text.begin(), Text.begin(), Text.end());
  Lexer.SetCommentRetentionState(true);

  bool InDirective = false, IsLineBlank = true;
  clang::Token Token;
  for (Lexer.LexFromRawLexer(Token); Token.isNot(clang::tok::eof);
       Lexer.LexFromRawLexer(Token)) {
    size_t End = Lexer.getBufferLocation() - Text.begin();
    size_t Begin = End - Token.getLength();
    bool IsComment = Token.is(clang::tok::comment);
    InDirective &= !Token.isAtStartOfLine();
    IsLineBlank |= Token.isAtStartOfLine();
    if (InDirective) {
      Pieces.back().End = End;
      if (!IsComment)
        Pieces.back().Words.push_back(Text.slice(Begin, End));
    } else if (IsLineBlank && Token.is(clang::tok::hash)) {
      InDirective = true;
      Pieces.push_back({Piece::Directive, Begin, End, {}});
    } else {
      Pieces.push_back({IsComment ? Piece::Comment : Piece::Code,
                        Begin,
                        End,
                        {Text.slice(Begin, End)}});
    }
    IsLineBlank &= IsComment;
  }
  for (Piece &P : Pieces)
    if (P.Kind == Piece::Directive)
      P.Words.resize(2);
}

ArrayRef<SourceText::Piece> SourceText::between(size_t Begin,
                                                size_t End) const {
  auto At = [&](size_t Offset) {
    return llvm::partition_point(
               Pieces, [&](const Piece &P) { return P.Begin < Offset; }) -
           Pieces.begin();
  };
  return ArrayRef(Pieces).slice(At(Begin), At(End) - At(Begin));
}

std::optional<size_t> SourceText::statementEnd(size_t Last) const {
  for (const Piece &P : between(Last, Text.size())) {
    if (P.Words[0] == ";" || (P.Begin == Last && P.Words[0] == "}"))
      return P.End;
    if (P.Begin != Last && P.Kind != Piece::Comment)
      break;
  }
  return std::nullopt;
}

bool SourceText::hasDirective(size_t Begin, size_t End) const {
  return llvm::any_of(between(Begin, End), [](const Piece &P) {
    return P.Kind == Piece::Directive || P.Words[0] == "_Pragma";
  });
}

bool SourceText::hasConditionalBefore(size_t Offset) const {
  return llvm::any_of(between(0, Offset), [](const Piece &P) {
    return P.Kind == Piece::Directive && P.Words[0].starts_with("if");
  });
}

std::vector<size_t> SourceText::find(StringRef Word, size_t Begin,
                                     size_t End) const {
  std::vector<size_t> Offsets;
  for (const Piece &P : between(Begin, std::max(Begin, End)))
    if (P.Kind == Piece::Code && P.Words[0] == Word)
      Offsets.push_back(P.Begin);
  return Offsets;
}

bool SourceText::hasPragmaBefore(size_t Begin) const {
  constexpr StringRef Boundaries[] = {
      ";",  "{",   "}",     ":",      "else",  "do",       "try",
      "if", "for", "while", "switch", "catch", "constexpr"};
  int Depth = 0;
  for (const Piece &P : llvm::reverse(between(0, Begin))) {
    StringRef Word = P.Words[0];
    // PolyBench's "scop" only marks a region.
    if (P.Kind == Piece::Directive && Word == "pragma" && P.Words[1] != "scop")
      return true;
    if (P.Kind != Piece::Code)
      continue;
    if (Word == ")" || Word == "(")
      Depth += Word == ")" ? 1 : -1;
    else if (Depth == 0)
      return !llvm::is_contained(Boundaries, Word);
  }
  return false;
}

size_t SourceText::includeOffset() const {
  // With no #include, the place is after the opening comment and the macros
  // such as _GNU_SOURCE, which must come before any system header.
  size_t Offset = Text.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  int Depth = 0;
  bool MustFollow = false, IsOpening = true;
  for (const Piece &P : Pieces) {
    if (P.Kind == Piece::Code)
      break;
    StringRef Word = P.Words[0];
    if (P.Kind == Piece::Directive) {
      IsOpening = false;
      Depth += Word.starts_with("if") - (Word == "endif");
      MustFollow |= Word == "include" ||
                    (Word == "define" && P.Words[1].starts_with("_"));
    }
    size_t Next = Text.find_first_not_of(" \t\r", P.End);
    if (Depth != 0 || Next == StringRef::npos || Text[Next] != '\n')
      continue;
    // A comment with no blank line after it belongs to what follows.
    if (MustFollow || (IsOpening && Text.substr(Next + 1).starts_with(LineEnd)))
      Offset = Next + 1;
    MustFollow = false;
  }
  return Offset;
}

Edit SourceText::includeCblas(ArrayRef<std::string> Hidden) const {
  Strings Lines;
  for (const std::string &Name : Hidden) {
    Lines.push_back("#pragma push_macro(\"" + Name + "\")");
    Lines.push_back("#undef " + Name);
  }
  Lines.emplace_back("#include <cblas.h>");
  for (const std::string &Name : Hidden)
    Lines.push_back("#pragma pop_macro(\"" + Name + "\")");
  size_t Offset = includeOffset();
  return {Offset, Offset, llvm::join(Lines, LineEnd) + LineEnd.str()};
}

StringRef SourceText::indentAt(size_t Offset) const {
  return Text.substr(Text.rfind('\n', Offset) + 1).take_while([](char C) {
    return C == ' ' || C == '\t';
  });
}

/// Appends Open, the separated Items and Close, in as few lines as fit.
static void fillLines(Strings &Lines, const std::string &Indent,
                      const std::string &Open, ArrayRef<std::string> Items,
                      StringRef Separator, StringRef Close) {
  Lines.push_back(Indent + Open);
  for (auto [Index, Item] : llvm::enumerate(Items)) {
    std::string Word =
        Item + (Index + 1 == Items.size() ? Close : Separator).str();
    if (Index == 0)
      Lines.back() += Word;
    else if (Lines.back().size() + Word.size() < LineWidth)
      Lines.back() += " " + Word;
    else
      Lines.push_back(Indent + std::string(Open.size(), ' ') + Word);
  }
}

Edit SourceText::replace(size_t Begin, size_t End,
                         const Replacement &New) const {
  std::string Outer = indentAt(Begin).str();
  std::string Step = "  ";
  for (const Piece &P : between(Begin, End)) {
    if (StringRef Deeper = indentAt(P.Begin); P.Kind == Piece::Code &&
                                              Deeper.consume_front(Outer) &&
                                              !Deeper.empty()) {
      Step = Deeper;
      break;
    }
  }

  Strings Lines;
  std::string Indent = New.NeedsBraces ? Outer + Step : Outer;
  if (New.NeedsBraces)
    Lines.push_back(Outer + "{");
  if (!New.KeepsLoops) {
    for (const Piece &P : between(Begin, End))
      if (P.Kind == Piece::Comment)
        Lines.push_back(Indent + P.Words[0].rtrim('\r').str());
    for (const std::string &Name : New.Leftovers)
      Lines.push_back(Indent + "(void)" + Name + ";");
  }

  bool IsGuarded = !New.Guards.empty();
  if (IsGuarded)
    fillLines(Lines, Indent, "if (", New.Guards, " &&", ") {");
  fillLines(Lines, IsGuarded ? Indent + Step : Indent, New.Callee + "(",
            New.Arguments, ",", ");");
  if (New.KeepsLoops) {
    Lines.push_back(Indent + "} else {");
    std::string Shift = Indent.substr(Outer.size()) + Step;
    std::string Loops = Indent + Step;
    for (size_t I = Begin; I < End; ++I) {
      Loops += Text[I];
      if (Text[I] == '\n' && Text[I + 1] != '\n' && Text[I + 1] != '\r' &&
          !Text.take_front(I).rtrim('\r').ends_with("\\"))
        Loops += Shift;
    }
    Lines.push_back(Loops);
  }
  if (IsGuarded)
    Lines.push_back(Indent + "}");
  if (New.NeedsBraces)
    Lines.push_back(Outer + "}");
  return {Begin, End, llvm::join(Lines, LineEnd).substr(Outer.size())};
}
