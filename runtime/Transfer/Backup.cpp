//===- Backup.cpp - The input of a factorisation that is done in place ----===//

#include "Transfer/Backup.h"

#include <utility>

using namespace accel;

Backup::Backup(const MatrixRef &Input, std::byte *Room, bool IsWanted,
               Workers &Threads)
    : Input(Input), Whole(Input.as(Input.Form.with(Shape::Stored))),
      Copy{Room, Input.Form.Rows, Whole.Form, Input.Element}, Threads(Threads),
      IsWanted(IsWanted), Largest(Input.Element) {}

Backup::~Backup() {
  if (!IsWanted)
    return;
  forEachStrip(Whole, {0, Overwritten}, 1, Threads,
               [&](Range Strip) { copyColumns(Copy, Whole, Strip); });
}

bool Backup::advance() {
  // It has to end before the few transfers that are under way do.
  const int64_t Bytes = 8 * TaskBytes * Threads.count();
  const int64_t Width =
      divideCeil(Bytes, Input.Form.Rows * sizeOf(Input.Element));
  const Range Next{Done, std::min(Done + Width, Input.Form.Columns)};
  // The scan finds a strip in the cache.
  forEachStrip(Input, Next, 1, Threads, [&](Range Strip) {
    if (IsWanted)
      copyColumns(Whole, Copy, Strip);
    Largest.take(Input, {{0, Input.Form.Rows}, Strip});
  });
  Done = Next.End;
  return !Next.empty();
}

double Backup::largest() {
  while (advance()) {
  }
  return Largest.value();
}

void Backup::want() {
  if (!std::exchange(IsWanted, true))
    Done = 0;
}

void Backup::giveUp(int64_t Columns) {
  while (Done < Columns)
    advance();
  Overwritten = std::max(Overwritten, Columns);
}
