#pragma once

#include <limits>
#include <type_traits>

#include "autodiff/core/dtype.hpp"

namespace autodiff {

/// A cast, on every backend, under which reals saturate as integers and NaN gives 0. A plain one
/// would be undefined behaviour there.
template <class To, class From>
constexpr To convert_element(From value) {
  if constexpr (std::is_floating_point_v<From> && is_integer(dtype_of<To>)) {
    using Limits = std::numeric_limits<To>;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
    return value < static_cast<From>(Limits::max()) ? static_cast<To>(value) : 0;
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace autodiff
