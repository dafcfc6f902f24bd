#pragma once

#include <algorithm>
#include <initializer_list>

#include "autodiff/core/tensor.hpp"
#include "kernels/strides.hpp"

namespace autodiff {

/// The shape that a kernel's operands and its result, which are known to fit, broadcast to.
inline Shape common_shape(std::initializer_list<const Tensor*> operands, const Tensor& y) {
  int rank = y.rank();
  for (const Tensor* x : operands) rank = std::max(rank, x->rank());
  PerAxis sizes;
  sizes.fill(1);
  const auto include = [&](const Shape& shape) {
    int axis = rank - shape.rank();
    for (const Index size : shape) {
      if (size != 1) sizes[axis] = size;
      ++axis;
    }
  };
  include(y.shape());
  for (const Tensor* x : operands) include(x->shape());
  return Shape(std::span(sizes).first(rank));
}

}  // namespace autodiff
