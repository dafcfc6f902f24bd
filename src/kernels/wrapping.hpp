#pragma once

// The types in which kernels do arithmetic on elements of any dtype.

#include <type_traits>

namespace autodiff {

/// T, but unsigned, so that an overflow wraps around.
template <class T>
using Wrapping = typename std::conditional_t<std::is_integral_v<T> && std::is_signed_v<T>,
                                             std::make_unsigned<T>, std::type_identity<T>>::type;

/// The type that carries a long sum or product of T.
template <class T>
using Carry = std::conditional_t<std::is_floating_point_v<T>, double, T>;

}  // namespace autodiff
