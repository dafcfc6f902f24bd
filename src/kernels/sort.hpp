#pragma once

#include <bit>
#include <limits>
#include <type_traits>

#include "kernels/backend.hpp"
#include "kernels/strides.hpp"

namespace autodiff {

template <class T>
using SortKey = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

/// An unsigned number that orders as the element with these bits does. Both zeros get one key, and
/// every NaN the largest.
template <class T>
constexpr SortKey<T> sort_key(SortKey<T> bits) {
  using Key = SortKey<T>;
  constexpr Key sign = Key{1} << (8 * sizeof(Key) - 1);
  if constexpr (std::is_floating_point_v<T>) {
    constexpr Key infinity = sign - (Key{1} << (std::numeric_limits<T>::digits - 1));
    const Key magnitude = bits & ~sign;
    const Key negative = Key{0} - (bits >> (8 * sizeof(Key) - 1));  // all ones, or none
    const Key is_nan = Key{0} - ((infinity - magnitude) >> (8 * sizeof(Key) - 1));
    return (sign + ((magnitude ^ negative) - negative)) | is_nan;
  } else {
    return std::is_signed_v<T> ? bits ^ sign : bits;
  }
}

struct SortKernels : KernelFamily {
  static const SortKernels& host();

  /// The first `count` int64 positions of a stable sort along the middle axis. x is not bool, and
  /// the result is not empty.
  virtual void argsort(const Tensor& x, Around sizes, Index count, bool descending,
                       Tensor& positions) const = 0;
};

}  // namespace autodiff
