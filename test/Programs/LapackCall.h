//===- LapackCall.h - A call of LAPACK, with watched arguments ------------===//
//
// Arguments are known by LAPACK's names for them. The type of the elements, the
// width of the integers and the interface are chosen at run time.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_PROGRAMS_LAPACKCALL_H
#define ACCEL_PROGRAMS_LAPACKCALL_H

#include "Lapack.h"
#include "PinnedPages.h"

#include <complex>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <sys/mman.h>
#include <unistd.h>

namespace lapack {

using Complex = std::complex<double>;

struct Element {
  enum Kind : uint8_t { Integer, Real, Pair } Is;
  bool IsWide;

  long size() const { return (IsWide ? 8L : 4L) * (Is == Pair ? 2 : 1); }
};

/// Visits the triangle 'L' or 'U', the same without the diagonal for 'l' or
/// 'u', or for 'A' everything.
void eachIn(long Rows, long Columns, char Part, auto Visit) {
  for (long J = 0; J < Columns; ++J) {
    long Begin = Part == 'L' || Part == 'l' ? J + (Part == 'l') : 0;
    long End = Part == 'U' || Part == 'u' ? J + (Part == 'U') : Rows;
    for (long I = Begin; I < std::min(End, Rows); ++I)
      Visit(I, J);
  }
}

/// A matrix in pages of its own, which knows which of its bytes may change.
/// Whatever is not set reads as NaN or as -1.
class Array {
public:
  /// With no \p Slack, the last element lies against an unmapped page.
  Array(Element Type, long Rows, long Columns, long Padding, bool RowMajor,
        long Slack)
      : Type(Type), Rows(Rows), Columns(Columns),
        Ld(std::max(RowMajor ? Columns : Rows, 1L) + Padding),
        RowMajor(RowMajor) {
    long Page = sysconf(_SC_PAGESIZE);
    long Bytes = Rows && Columns ? offset(Rows - 1, Columns - 1) : 0;
    Bytes += Type.size() + Slack;
    Usable = (Bytes / Page + 1) * Page;
    Mapped = Usable + Page;
    Pages = static_cast<char *>(
        mmap(nullptr, Mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    protect(PROT_READ | PROT_WRITE);
    std::memset(Pages, 0xff, Usable);
    Data = Pages + Usable - Bytes;
    MayChange.resize(Usable / 4);
  }
  Array(const Array &) = delete;
  ~Array() {
    Pinned.reset();
    munmap(Pages, Mapped);
  }

  void pin() {
    if (!Pinned)
      Pinned.emplace(Pages, Usable);
  }

  Complex operator()(long I, long J = 0) const {
    const char *At = Data + offset(I, J);
    if (Type.Is == Element::Integer)
      return Type.IsWide ? load<int64_t>(At) : load<int32_t>(At);
    auto Part = Type.IsWide ? load<double> : load<float>;
    return {Part(At),
            Type.Is == Element::Pair ? Part(At + Type.size() / 2) : 0};
  }
  long integer(long I = 0) const { return long((*this)(I).real()); }

  void set(long I, long J, Complex Value) {
    char *At = Data + offset(I, J);
    if (Type.Is == Element::Integer)
      return (Type.IsWide ? store<int64_t> : store<int32_t>)(At, Value.real());
    auto Part = Type.IsWide ? store<double> : store<float>;
    Part(At, Value.real());
    if (Type.Is == Element::Pair)
      Part(At + Type.size() / 2, Value.imag());
  }

  void each(char Part, auto Visit) const { eachIn(Rows, Columns, Part, Visit); }

  void allow(char Part = 'A', long ColumnsAtMost = INT32_MAX) {
    each(Part, [&](long I, long J) {
      std::fill_n(MayChange.begin() + (Data - Pages + offset(I, J)) / 4,
                  J < ColumnsAtMost ? Type.size() / 4 : 0, true);
    });
  }

  void protect(int Access) const { mprotect(Pages, Usable, Access); }
  bool isInput() const { return std::ranges::count(MayChange, true) == 0; }
  std::string_view bytes() const { return {Pages, size_t(Usable)}; }
  void remember() { Before = bytes(); }
  void restore() { Before.copy(Pages, Usable); }
  bool isIntact(bool Entirely) const {
    for (long I = 0; I < Usable; I += 4)
      if (std::memcmp(Pages + I, &Before[I], 4) != 0 &&
          (Entirely || !MayChange[I / 4]))
        return false;
    return true;
  }

  const Element Type;
  const long Rows, Columns, Ld;
  char *Data;

private:
  long offset(long I, long J) const {
    return (RowMajor ? I * Ld + J : J * Ld + I) * Type.size();
  }
  template <class T> static double load(const char *At) {
    T Value;
    std::memcpy(&Value, At, sizeof(T));
    return double(Value);
  }
  template <class T> static void store(char *At, double Value) {
    auto Narrow = T(Value);
    std::memcpy(At, &Narrow, sizeof(T));
  }

  bool RowMajor;
  char *Pages;
  long Usable, Mapped;
  std::vector<bool> MayChange;
  std::string Before;
  std::optional<PinnedPages> Pinned;
};

enum class Interface : uint8_t { Fortran, Lapacke, LapackeWork };

struct Call {
  const Routine &R;
  void *Function;
  Interface Api;
  bool HasWideIntegers;
  /// Flags, integers and reals.
  std::map<std::string, double> Scalars{};
  std::map<std::string, std::shared_ptr<Array>> Arrays{};

  Array &operator[](const std::string &Role) const { return *Arrays.at(Role); }

  static bool isFlag(const std::string &Role) {
    return Role == "uplo" || Role == "trans" || Role.starts_with("job") ||
           Role == "range" || Role == "side" || Role == "diag";
  }
  static bool isReal(const std::string &Role) {
    return Role == "vl" || Role == "vu" || Role == "abstol" || Role == "rcond";
  }

  bool passes(const std::string &Role) const {
    if (Role == "layout" || Role == "info")
      return (Api == Interface::Fortran) == (Role == "info");
    // LAPACKE_gesvd returns in it what the workspace held.
    if (Role == "superb")
      return Api == Interface::Lapacke && R.Family == "gesvd";
    return R.takes(Role) &&
           (Api != Interface::Lapacke || !Role.ends_with("work"));
  }

  /// Returns info.
  long invoke() const {
    return R.isDouble() ? invokeWith<double>() : invokeWith<float>();
  }

private:
  /// Both x86-64 and AArch64 pass reals apart from everything else, and each of
  /// the rest in eight bytes, so that one signature serves for all.
  template <class Real> long invokeWith() const {
    std::array<Real, 3> Reals{};
    std::array<uint64_t, 28> Words, Cells;
    Words.fill(1); // The lengths of Fortran's strings.
    size_t Next = 0, NextReal = 0;
    std::vector<std::string> Roles = R.Roles;
    Roles.insert(Roles.begin(), "layout");
    Roles.emplace_back("superb");
    for (const std::string &Role : Roles) {
      if (!passes(Role))
        continue;
      if (Arrays.contains(Role)) {
        Words[Next++] = uintptr_t((*this)[Role].Data);
      } else if (isReal(Role)) {
        Reals[NextReal] = Real(Scalars.at(Role));
        if (Api == Interface::Fortran)
          Words[Next++] = uintptr_t(&Reals[NextReal]);
        ++NextReal;
      } else {
        // What lies above a narrow integer is not zero.
        auto Value = uint64_t(long(Scalars.at(Role)));
        bool IsWide = HasWideIntegers && Role != "layout";
        Cells[Next] = IsWide ? Value : uint32_t(Value) | 0x7b7b7b7bUL << 32;
        Words[Next] =
            Api == Interface::Fortran ? uintptr_t(&Cells[Next]) : Cells[Next];
        ++Next;
      }
    }
    long Result = std::apply(
        [&](auto... Word) {
          return reinterpret_cast<long (*)(Real, Real, Real,
                                           decltype(Word)...)>(Function)(
              Reals[0], Reals[1], Reals[2], Word...);
        },
        Words);
    return Api == Interface::Fortran ? (*this)["info"].integer()
           : HasWideIntegers         ? Result
                                     : int32_t(Result);
  }
};

} // namespace lapack

#endif // ACCEL_PROGRAMS_LAPACKCALL_H
