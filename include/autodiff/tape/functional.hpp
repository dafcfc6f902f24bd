#pragma once

// Derivatives of a plain function from Vars to a Var. The functions that these return take real
// tensors or ragged batches, and make a tape of their own for each call. Their results are
// constants, so they throw StateError where another tape might need their derivative: if an
// argument is tracked, or if the function uses a trainable parameter while another tape is
// recording.

#include <utility>

#include "autodiff/detail/differentiate.hpp"
#include "autodiff/tape/tape.hpp"

namespace autodiff {

/// For a function whose result has one element: `auto [y, dx, dw] = value_and_grad(f)(x, w)`.
template <class Function>
auto value_and_grad(Function function) {
  return [function = std::move(function)](const auto&... arguments) {
    return detail::differentiate(detail::fill_gradients, function, arguments...);
  };
}

/// The gradients alone: a Tensor for one argument, and a std::array of them for several.
template <class Function>
auto grad(Function function) {
  return [both = value_and_grad(std::move(function))](const auto&... arguments) {
    return detail::without_value(both(arguments...));
  };
}

/// As `grad`, for a result of any shape. Each Jacobian has the result's axes and then the
/// argument's. It takes one backward pass for each element of the result.
template <class Function>
auto jacobian(Function function) {
  return [function = std::move(function)](const auto&... arguments) {
    return detail::without_value(
        detail::differentiate(detail::fill_jacobians, function, arguments...));
  };
}

}  // namespace autodiff
