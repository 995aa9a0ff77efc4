"""Prints a C program of random GEMMs, alone and in loops.

Usage: generate_gemms.py SEED CASES

Its numbers are small integers, so any order of summation is exact, and it
prints a checksum of all three arrays after each case. The arrays end at pages
that cannot be touched, and what lies between the columns of an input is NaN.
"""

import random
import sys

PROLOGUE = r"""
#include <cblas.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#undef I
#define OPAQUE(Type, Value) ({ volatile Type Hidden = Value; Hidden; })
#define DEFINE(Real, Bits, Nan)                                               \
  static Real *make_##Real(long Count, int Rows, int Ld, int IsNan) {         \
    long Bytes = (Count * sizeof(Real) + 4095) / 4096 * 4096;                 \
    char *Pages = mmap(0, Bytes + 4096, 3, MAP_PRIVATE | MAP_ANON, -1, 0);    \
    mprotect(Pages + Bytes, 4096, PROT_NONE);                                 \
    Real *X = (Real *)(Pages + Bytes) - Count;                                \
    Bits Poison = Nan;                                                        \
    for (long I = 0; I < Count; ++I) {                                        \
      X[I] = (I * 7 + Count + I / 11) % 5 - 2;                                \
      if (IsNan || I % Ld >= Rows)                                            \
        memcpy(X + I, &Poison, sizeof(Real));                                 \
    }                                                                         \
    return X;                                                                 \
  }                                                                           \
  static void show_##Real(const Real *X, long Count) {                        \
    unsigned long Sum = 0;                                                    \
    for (long I = 0; I < Count; ++I) {                                        \
      Bits Word;                                                              \
      memcpy(&Word, X + I, sizeof(Real));                                     \
      Sum = (Sum ^ Sum >> 29) * 31 + ((Bits)(Word << 1) ? Word : 0);          \
    }                                                                         \
    printf(" %lx", Sum);                                                      \
  }
DEFINE(float, unsigned, 0x7fc00000)
DEFINE(double, unsigned long, 0x7ff8000000000000)
#define FORTRAN(Name) void Name(const void *, const void *, const void *,     \
    const void *, const void *, const void *, const void *, const void *,     \
    const void *, const void *, const void *, void *, const void *);
FORTRAN(sgemm_) FORTRAN(dgemm_) FORTRAN(cgemm_) FORTRAN(zgemm_)
"""


def case(rng, index):
    letter = rng.choice("sddcz")
    real = "float" if letter in "sc" else "double"
    parts = 2 if letter in "cz" else 1
    style = rng.choice(["fortran", "column", "row"])
    top = rng.choice([3, 8, 8, 17, 33])
    m, n, k = (rng.randint(1, top) for _ in range(3))
    trans = [rng.choice("NNTC") for _ in range(2)]
    count = rng.choice([1, 1, 2, 7])

    def maybe_hidden(value, chance, kind="int"):
        return f"OPAQUE({kind}, {value})" if rng.random() < chance else value

    lines = [f"int M = {maybe_hidden(m, 0.15)}, N = {n}, K = {k};",
             f"int Count = {maybe_hidden(count, 0.5)};"]
    scalars = {}
    for name in ("Alpha", "Beta"):
        scalars[name] = [rng.choice([0, 1, 1, 2, -1]),
                         rng.choice([0, 0, 1])][:parts]
        values = (str(maybe_hidden(v, 0.3, real)) for v in scalars[name])
        lines.append(f"{real} {name}[] = {{{', '.join(values)}}};")

    shapes = {"A": (m, k) if trans[0] == "N" else (k, m),
              "B": (k, n) if trans[1] == "N" else (n, k), "C": (m, n)}
    operands, shown = {}, []
    for name, shape in shapes.items():
        rows, columns = shape[::-1] if style == "row" else shape
        ld = rows + rng.choice([0, 0, 1, 5])
        # Some loops share an input, and some have outputs that overlap.
        step = ld * parts * rng.choice([columns] * 4 + [0, columns // 2])
        size = step * (count - 1) + (ld * (columns - 1) + rows) * parts
        is_nan = int(name == "C" and not any(scalars["Beta"]))
        lines += [f"int Ld{name} = {maybe_hidden(ld, 0.3)};",
                  f"{real} *{name} = make_{real}({size}, {rows * parts}, "
                  f"{ld * parts}, {is_nan});"]
        operands[name] = f"{name} + I * {step}"
        shown.append(f"show_{real}({name}, {size});")

    if style == "fortran":
        flags = [f'"{rng.choice([t, t.lower()])}"' for t in trans]
        call, at, scalar = f"{letter}gemm_({', '.join(flags)}", "&", ""
    else:
        flags = [101 if style == "row" else 102]
        flags += [111 + "NTC".index(t) for t in trans]
        call = f"cblas_{letter}gemm({', '.join(map(str, flags))}"
        at, scalar = "", "*" if parts == 1 else ""
    call += (f", {at}M, {at}N, {at}K, {scalar}Alpha, {operands['A']}, {at}LdA,"
             f" {operands['B']}, {at}LdB, {scalar}Beta, {operands['C']}, "
             f"{at}LdC);")
    lines += [rng.choice(["for (int I = 0; I < Count; ++I)",
                          "for (long I = Count - 1; I >= 0; --I)"]),
              f"  {call}", *shown, f'puts(" case {index}");']
    body = "".join(f"  {line}\n" for line in lines)
    return f"__attribute__((noinline)) void case{index}(void) {{\n{body}}}\n"


def main():
    rng, cases = random.Random(int(sys.argv[1])), range(int(sys.argv[2]))
    print(PROLOGUE, *(case(rng, index) for index in cases), sep="\n")
    print("int main(void) {", *(f"  case{i}();" for i in cases), "}", sep="\n")


if __name__ == "__main__":
    main()
