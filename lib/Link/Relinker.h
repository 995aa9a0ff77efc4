//===- Relinker.h - Running the real linker, once or several times --------===//

#ifndef ACCEL_LINK_RELINKER_H
#define ACCEL_LINK_RELINKER_H

#include "Link/Plan.h"
#include "Support/Process.h"

namespace accel {

/// Owns the link line, and knows what state the file at -o is in. All links use
/// the user's -o, since the name can end up in the bytes.
class Relinker {
public:
  explicit Relinker(Strings Expanded) { adopt(std::move(Expanded)); }

  const LinkLine &line() const { return Current->Line; }
  Inputs &inputs() { return Current->In; }
  const std::string &real() const { return Real; }
  void setReal(std::string Path) { Real = std::move(Path); }

  /// Makes \p Args the line that later links start from.
  void adopt(Strings Args) {
    Current = std::make_unique<State>(std::move(Args));
  }

  /// The first link, which has the user's stdout and stderr. \p AsGiven is the
  /// line before response files were expanded, if it is still valid.
  Expected<Status> linkAloud(std::optional<Strings> AsGiven);

  /// Links \p Args so that the result can be examined.
  Expected<Transcript> linkOnTrial(Strings Args);

  /// Links with what \p Plan adds, and checks the result.
  Error carryOut(const LinkPlan &Plan, const Module &Plain);

  /// Links the line as it is, unless the output is already one to keep.
  Expected<Status> settle();

  void removeOutput() const;
  Expected<Module> readOutput() const;
  Closure closureOf(Module Output) {
    return loadClosure(std::move(Output), mattersToLink, inputs().linkSearch());
  }
  Expected<StaticRoutines> staticRoutinesOf(const Module &Output);

private:
  struct State {
    explicit State(Strings Args)
        : Line(LinkLine::parse(std::move(Args))), In(Line) {}
    LinkLine Line;
    Inputs In;
  };

  Strings revealing(Strings Args) const;
  Expected<Transcript> linkQuietly(Strings Args);

  std::unique_ptr<State> Current;
  std::string Real;
  Scratch Files;
  /// A stripped output would not show which members of a static BLAS it has, so
  /// it is examined unstripped.
  bool KeepsSymbols = false;
  /// Whether the file at -o is one that the user may be given.
  bool OutputIsFinal = false;
};

} // namespace accel

#endif // ACCEL_LINK_RELINKER_H
