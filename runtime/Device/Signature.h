//===- Signature.h - A kernel as a vendor's argument list -----------------===//

#ifndef ACCEL_DEVICE_SIGNATURE_H
#define ACCEL_DEVICE_SIGNATURE_H

#include "Device/Device.h"

#include <tuple>

namespace accel {

/// Calls \p Map for each argument of the family \p F, with its role as a
/// template argument, and joins the tuples that it returns. Vendors keep
/// Fortran's order, so this yields their argument lists, and the compiler
/// checks each against their headers.
template <Family F, class Function> auto mapSignature(Function Map) {
  return [&]<size_t... I>(std::index_sequence<I...>) {
    return std::tuple_cat(Map.template operator()<signature(F)[I]>()...);
  }(std::make_index_sequence<signature(F).size()>());
}

/// A size or stride of a kernel.
template <Arg Role> int64_t integerOf(const Kernel &K) {
  static_assert(isInteger(Role));
  return std::array{K.M,
                    K.N,
                    K.K,
                    K.Views[OpA].Ld,
                    K.Views[OpB].Ld,
                    K.Views[OpC].Ld}[size_t(Role) - size_t(Arg::M)];
}

/// A size or stride as a vendor takes it. Where a strided-batched routine has a
/// matrix's Ld, the step to the next member follows, and after C's the count.
template <Arg Role, bool IsBatch, class Integer, class Step>
auto integersOf(const Kernel &K) {
  auto Value = Integer(integerOf<Role>(K));
  if constexpr (!IsBatch || Role < Arg::LdA)
    return std::tuple(Value);
  else if constexpr (Role != Arg::LdC)
    return std::tuple(Value,
                      Step(K.Views[Role == Arg::LdA ? OpA : OpB].Stride));
  else
    return std::tuple(Value, Step(K.Views[OpC].Stride), Integer(K.Count));
}

/// A flag of a kernel, as its position in its enumeration.
template <Arg Role> size_t flagOf(const Kernel &K) {
  static_assert(isFlag(Role));
  return std::array{size_t(K.From), size_t(K.Triangle), size_t(K.TransA),
                    size_t(K.TransB), size_t(K.Diagonal)}[size_t(Role)];
}

/// The real type that underlies \p T.
template <Type T> using RealOf = std::conditional_t<isDouble(T), double, float>;

} // namespace accel

#endif // ACCEL_DEVICE_SIGNATURE_H
