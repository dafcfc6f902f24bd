#pragma once

#include "ops/check.hpp"

namespace autodiff {

/// The winning pieces that a maxout op gets for its backprop.
inline void check_which(const Check& check, const Tensor& which, const Tensor& dy) {
  check.dtype("which", which, DType::i32);
  check.shape("which", which, dy.shape());
  check.same_device("which", which, dy);
}

}  // namespace autodiff
