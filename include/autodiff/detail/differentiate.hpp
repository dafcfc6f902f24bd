#pragma once

// The templates behind `grad`, `value_and_grad` and `jacobian`.

#include <array>
#include <span>
#include <tuple>

#include "autodiff/tape/tape.hpp"

namespace autodiff::detail {

void hold_parameters_constant(Tape& tape);
Var watch(Tape& tape, const Var& argument);
void fill_gradients(Tape& tape, const Var& y, std::span<const Var> xs, std::span<Tensor> results);
void fill_jacobians(Tape& tape, const Var& y, std::span<const Var> xs, std::span<Tensor> results);

/// The value of the function, and then what `fill` makes for each argument.
template <class Function, class... Arguments>
auto differentiate(decltype(fill_gradients) fill, const Function& function,
                   const Arguments&... arguments) {
  Tape tape(Mode::evaluate);
  hold_parameters_constant(tape);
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

}  // namespace autodiff::detail
