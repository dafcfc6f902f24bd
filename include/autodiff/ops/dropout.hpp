#pragma once

// Dropout, and its masks.

#include <cstdint>

#include "autodiff/core/into.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

/// In training, zeroes each element with probability `rate` and divides the others by 1 - rate,
/// with one draw from the tape's random stream. In any other mode, or at rate 0, it returns x.
Var dropout(const Var& x, double rate);

/// The kernels of dropout, in `Ops`. A mask is a function of its key and of each element's position
/// alone, the same in both types and on any device, so it is computed again instead of stored.
struct DropoutOps {
  /// All ones if rate <= 0, and all zeros if rate >= 1.
  static Tensor dropout_mask(const Shape& shape, double rate, std::uint64_t key,
                             DType dtype = DType::f32, Device device = {});

  /// x times that mask.
  static Tensor dropout(const Tensor& x, double rate, std::uint64_t key);
  static void backprop_dropout(const Tensor& dy, double rate, std::uint64_t key, Into dx);
};

}  // namespace autodiff
