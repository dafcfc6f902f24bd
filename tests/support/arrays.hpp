#pragma once

// For tests of small, exact results.

#include "autodiff/tape/var.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {

/// 0, 1, 2, ... in float64.
inline Tensor counting(const Shape& shape) {
  return arange(0, static_cast<double>(shape.size()), 1, DType::f64).reshape(shape);
}

/// Whether x has just this shape and these elements, NaN included.
inline bool is(const Var& x, const Shape& shape, const Values& elements) {
  UNSCOPED_INFO(x.shape() << " " << Catch::Detail::stringify(values(x.value())));
  return distance(x.value(), tensor(elements, shape)) == 0;
}

}  // namespace autodiff::test
