#pragma once

// Derivatives of a plain function from Vars to a Var. The functions that these return take real
// tensors or ragged batches, and make a tape of their own for each call. They cannot be nested:
// that throws StateError.

#include <array>
#include <span>
#include <tuple>
#include <utility>

#include "autodiff/tape/print.hpp"
#include "autodiff/tape/tape.hpp"

namespace autodiff {

namespace detail {

Var watch(Tape& tape, const Var& argument);
void fill_gradients(Tape& tape, const Var& y, std::span<const Var> xs, std::span<Tensor> results);
void fill_jacobians(Tape& tape, const Var& y, std::span<const Var> xs, std::span<Tensor> results);

/// The value of the function, and then what `fill` makes for each argument.
template <class Function, class... Arguments>
auto differentiate(decltype(fill_gradients) fill, const Function& function,
                   const Arguments&... arguments) {
  Tape tape(Mode::evaluate);
  const std::array<Var, sizeof...(Arguments)> xs{watch(tape, arguments)...};
  const Var y = std::apply(function, xs);
  std::array<Tensor, 1 + sizeof...(Arguments)> results{y.value()};
  fill(tape, y, xs, std::span(results).subspan(1));
  return results;
}

template <std::size_t Size>
auto without_value(const std::array<Tensor, Size>& results) {
  if constexpr (Size == 2) {
    return results[1];
  } else {
    return std::apply([](const Tensor&, const auto&... rest) { return std::array{rest...}; },
                      results);
  }
}

}  // namespace detail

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
