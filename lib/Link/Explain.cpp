//===- Explain.cpp - A record in words ------------------------------------===//

#include "Link/Explain.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

#include <map>

using namespace accel;

static StringRef describe(Method How) {
  switch (How) {
  case Method::Interpose:
    return "the program exports a thunk, which its libraries call too";
  case Method::Rename:
    return "a thunk takes the name of the static routine";
  case Method::Wrap:
    return "the library's own calls go to a hidden thunk";
  case Method::Hook:
    return "only the calls that were compiled with accel's pass go to a thunk";
  }
  llvm_unreachable("unknown method");
}

std::string accel::field(StringRef Label, ArrayRef<std::string> Words) {
  std::string Text, Line = ("  " + Label + ":").str();
  for (const std::string &Word : Words) {
    if (Line.size() + Word.size() >= 79 && &Word != Words.begin())
      Text += std::exchange(Line, std::string(Label.size() + 3, ' ')) + "\n";
    Line += " " + printable(Word);
  }
  return Text + Line + "\n";
}

std::string accel::explain(const Record &R) {
  // Members of one archive share an entry.
  using Key = std::pair<Method, std::string>;
  llvm::MapVector<Key, Strings, std::map<Key, unsigned>> Groups;
  for (const Caught &C : R.Catches)
    Groups[{C.How, C.Host.substr(0, C.Host.find('('))}].push_back(C.Symbol);

  std::string Text;
  for (const auto &[Shared, Symbols] : Groups) {
    const auto &[How, Host] = Shared;
    Text += field("caught", Symbols);
    Text += field("  host",
                  {Host.empty() ? "whichever BLAS the program loads" : Host});
    Text += field("  how", {describe(How).str()});
  }
  Strings WithKernel;
  for (const Caught &C : R.Catches)
    if (C.HasKernel)
      WithKernel.push_back(C.Symbol);
  if (!WithKernel.empty())
    Text += field("small GEMMs in accel's kernels", WithKernel);
  for (const Missed &M : R.Misses) {
    Text += field("missed", M.Symbols);
    Text += field("  in", {M.Where});
    Text += field("  why", {M.Why});
    Text += field("  remedy", {M.Remedy});
    if (M.IsCaughtByRun)
      Text += field("  accel run",
                    {*M.IsCaughtByRun ? "catches them" : "cannot catch them"});
  }
  if (Text.empty())
    Text = "  no Level 3 BLAS calls found\n";
  if (R.ScalapackPanel)
    Text += field("ScaLAPACK's panel", {std::to_string(R.ScalapackPanel)});
  if (R.HasPinnedHeap)
    Text += field("pinned heap", {"it serves allocations of 1 MiB or more"});
  for (const std::string &Repair : R.Repairs)
    Text += field("repaired", {Repair});
  return Text;
}
