//===- HostPasses.cpp - Scanning and copying whole matrices on the host ---===//

#include "Transfer/HostPasses.h"

#include "Transfer/StreamCopy.h"

#include <bit>
#include <cstring>

using namespace accel;

/// The leading 32 bits of numbers, less the sign, are in the order of their
/// magnitudes, with NaN last. So this needs no arithmetic that could trap.
static int32_t largestWord(const std::byte *At, int64_t Bytes, bool IsDouble) {
  using Words = int32_t __attribute__((vector_size(16)));
  const int32_t Even = IsDouble ? 0 : INT32_MAX;
  const Words Mask{Even, INT32_MAX, Even, INT32_MAX};
  // Independent maxima, so that one need not wait for another.
  using Block = std::array<Words, 4>;
  Block Max{};
  auto Take = [&](const Block &Next) {
#pragma GCC unroll 4
    for (size_t I = 0; I < Max.size(); ++I)
      Max[I] = (Next[I] & Mask) > Max[I] ? Next[I] & Mask : Max[I];
  };
  for (; Bytes >= int64_t(sizeof(Block));
       Bytes -= sizeof(Block), At += sizeof(Block)) {
    // The processor's own prefetching stops at the end of each 4 KiB.
    __builtin_prefetch(At + 4096);
    Block Next;
    std::memcpy(&Next, At, sizeof(Block));
    Take(Next);
  }
  Block Rest{};
  std::memcpy(&Rest, At, Bytes);
  Take(Rest);
  return std::ranges::max(std::bit_cast<std::array<int32_t, 16>>(Max));
}

void Magnitude::take(const MatrixRef &X, Rect Area) {
  int32_t Own = 0;
  auto Scan = [&](const std::byte *Begin, const std::byte *End) {
    Own = std::max(Own, largestWord(Begin, End - Begin, isDouble(Element)));
  };
  for (int64_t J = Area.Columns.Begin; J < Area.Columns.End; ++J) {
    Range Rows = intersect(X.Form.rowsOf(J), Area.Rows);
    if (Rows.empty())
      continue;
    const std::byte *Begin = X.at(Rows.Begin, J), *End = X.at(Rows.End, J);
    if (X.Form.Diagonal == Shape::RealOnly && Rows.contains(J)) {
      Scan(Begin, X.at(J, J) + sizeOfReal(Element));
      Begin = X.at(J + 1, J);
    }
    Scan(Begin, End);
  }
  for (int32_t Old = Max; Old < Own && !Max.compare_exchange_weak(Old, Own);) {
  }
}

void Magnitude::take(const MatrixRef &X, Workers &Threads) {
  forEachStrip(X, {0, X.Form.Columns}, 1, Threads,
               [&](Range Strip) { take(X, {{0, X.Form.Rows}, Strip}); });
}

double Magnitude::value() const {
  if (isDouble(Element))
    return std::bit_cast<double>(int64_t(std::min(Max.load(), 0x7ff00000))
                                 << 32);
  return std::bit_cast<float>(std::min(Max.load(), 0x7f800000));
}

double accel::largestIn(const MatrixRef &X, Workers &Threads) {
  Magnitude Largest(X.Element);
  Largest.take(X, Threads);
  return Largest.value();
}

/// A tile has to fit on the smallest stack that a caller may have.
constexpr int64_t TileSide = 16;

/// Lines of \p From become lines of \p To. Both are only ever read and written
/// along those lines, so that no stride can crowd the cache.
template <size_t Size>
static void transposeTile(const std::byte *From, int64_t FromStep,
                          std::byte *To, int64_t ToStep) {
  std::array<std::byte, Size> Tile[TileSide][TileSide];
  for (int64_t I = 0; I < TileSide; ++I)
    std::memcpy(Tile[I], From + I * FromStep, sizeof(Tile[I]));
  for (int64_t J = 0; J < TileSide; ++J)
    for (int64_t I = 0; I < TileSide; ++I)
      std::memcpy(To + J * ToStep + I * Size, &Tile[I][J], Size);
}

/// One of the two is row-major.
template <size_t Size>
static void transpose(const MatrixRef &From, const MatrixRef &To, Range Strip) {
  for (int64_t Top = 0; Top < To.Form.Rows; Top += TileSide) {
    const Range Band{Top, Top + TileSide};
    for (int64_t Left = Strip.Begin; Left < Strip.End; Left += TileSide) {
      const int64_t Right = std::min(Left + TileSide, Strip.End);
      Range InAll = intersect(To.Form.rowsOf(Left), To.Form.rowsOf(Right - 1));
      if (Right - Left == TileSide && intersect(InAll, Band) == Band) {
        transposeTile<Size>(From.at(Top, Left), From.Ld * Size,
                            To.at(Top, Left), To.Ld * Size);
        continue;
      }
      for (int64_t J = Left; J < Right; ++J) {
        Range Rows = intersect(To.Form.rowsOf(J), Band);
        for (int64_t I = Rows.Begin; I < Rows.End; ++I)
          std::memcpy(To.at(I, J), From.at(I, J), Size);
      }
    }
  }
}

void accel::copyColumns(const MatrixRef &From, const MatrixRef &To,
                        Range Strip) {
  const int64_t Size = sizeOf(To.Element);
  for (int64_t J = Strip.Begin; J < Strip.End; ++J) {
    Range Rows = To.Form.rowsOf(J);
    streamCopy(To.at(Rows.Begin, J), From.at(Rows.Begin, J), Rows.size() * Size,
               From.Ld * Size);
  }
  finishStreaming();
}

void accel::copyMatrix(const MatrixRef &From, const MatrixRef &To,
                       Workers &Threads) {
  if (isInteger(To.Element)) {
    for (int64_t I = 0; I < To.Form.Rows; ++I)
      To.setInteger(I, From.integer(I));
    return;
  }
  const int64_t Size = sizeOf(To.Element);
  const bool Transposes = From.IsRowMajor || To.IsRowMajor;
  constexpr std::array BySize{transpose<4>, transpose<8>, transpose<16>};
  auto *Copy = Transposes ? BySize[Size / 8] : copyColumns;
  forEachStrip(To, {0, To.Form.Columns}, Transposes ? 4 * TileSide : 1, Threads,
               [&](Range Strip) {
                 Copy(From, To, Strip);
                 for (int64_t J = Strip.Begin;
                      To.Form.Diagonal == Shape::RealOnly && J < Strip.End; ++J)
                   std::memset(To.at(J, J) + Size / 2, 0, Size / 2);
               });
}

void accel::prefault(const MatrixRef &X, Workers &Threads) {
  // A strip has whole huge pages, or threads would queue for one.
  int64_t Least =
      divideCeil(4 << 20, std::max<int64_t>(X.Ld, 1) * sizeOf(X.Element));
  forEachStrip(X, {0, X.Form.Columns}, Least, Threads, [&](Range Strip) {
    for (int64_t J = Strip.Begin; J < Strip.End; ++J)
      for (int64_t I = X.Form.rowsOf(J).Begin; I < X.Form.rowsOf(J).End;
           I += 4096 / sizeOf(X.Element))
        *X.at(I, J) = {};
  });
}
