#pragma once

#include "autodiff/tape/op.hpp"

namespace autodiff::test {

/// The identity, with a gradient that is off by `factor` at one position, or at all if negative.
struct Skewed {
  static constexpr std::string_view name = "skewed";
  double factor;
  Index position = -1;

  static Tensor forward(Forward& /*call*/, const Tensor& x) { return x; }

  void backprop(Backward& call, const Tensor& dy) const {
    Tensor dx = dy.clone();
    for (Index i = 0; i < dx.size(); ++i) {
      if (position < 0 || i == position) dx.write<double>()[i] *= factor;
    }
    call.add_grad(0, dx);
  }
};

}  // namespace autodiff::test
