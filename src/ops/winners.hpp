#pragma once

// Maxout once its winners are known, which is all that its derivatives see of it.

#include <vector>

#include "autodiff/tape/var.hpp"

namespace autodiff {

/// The piece of x (..., P) that each element of `which` (...) names.
Var winning_pieces(const Var& x, const Tensor& which);

/// With its winners fixed, sum(dy * window_maxout(x, W)) is linear in each of dy, x and W. These
/// are its three gradients, and the derivatives of each are made of the others. So at every order,
/// what flows back visits the winning pieces only.
struct WindowWinners {
  /// The change in the output, for changes in x, W and b. An undefined one is zero, but not all
  /// are.
  [[nodiscard]] Var tangent(const Var& x, const Var& weight, const Var& dx, const Var& dweight,
                            const Var& dbias) const;

  [[nodiscard]] Var input_gradient(const Var& dy, const Var& weight) const;

  /// The gradients of W and of b.
  [[nodiscard]] std::vector<Var> weight_gradients(const Var& dy, const Var& x) const;

  Tensor which;
  Index window;
  Layout layout;
  Shape x_shape;
  Shape weight_shape;
};

}  // namespace autodiff
