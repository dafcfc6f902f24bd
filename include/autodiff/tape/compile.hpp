#pragma once

// Compiled functions: traced once, simplified and fused, and from then on replayed.

#include <array>
#include <concepts>
#include <memory>
#include <string>
#include <utility>

#include "autodiff/detail/compiled.hpp"

namespace autodiff {

/// What `compile` gives. Copies share their programs, and any number of threads may call it.
template <class Function>
class Compiled {
 public:
  /// Traces nothing until the first call.
  explicit Compiled(Function function) : state_(std::make_shared<State>(std::move(function))) {}

  /// What the function gives for these tensors, ragged batches or Vars, to rounding. The results
  /// are Tensors if all the arguments are, and otherwise Vars, through which gradients flow. Where
  /// the arguments are on no tape, a model in the function runs as in `predict`.
  template <std::convertible_to<Var>... Arguments>
  requires std::invocable<const Function&, std::conditional_t<true, const Var&, Arguments>...>
  auto operator()(const Arguments&... arguments) const {
    constexpr std::size_t count = sizeof...(Arguments);
    const auto run = [&](std::span<const Var> values) {
      return detail::call_with(state_->function, std::array<detail::One, count>(), values);
    };
    using Item = std::conditional_t<(std::same_as<Arguments, Tensor> && ...), Tensor, Var>;
    const std::array<Var, count> values{arguments...};
    return detail::TypedCall<Item, decltype(run)>(run)(state_->programs, values);
  }

  /// The same for a function of a `std::span<const Var>` or a `std::vector<Var>`.
  template <class List, std::convertible_to<Var> Argument = typename List::value_type>
  requires std::invocable<const Function&, std::vector<Var>>
  auto operator()(const List& arguments) const {
    const auto run = [&](std::span<const Var> values) {
      return state_->function(std::vector<Var>(values.begin(), values.end()));
    };
    using Item = std::conditional_t<std::same_as<Argument, Tensor>, Tensor, Var>;
    const std::vector<Var> values(arguments.begin(), arguments.end());
    return detail::TypedCall<Item, decltype(run)>(run)(state_->programs, values);
  }

  /// For each signature that it has met, what was fused, or why the function runs as it is.
  [[nodiscard]] std::string explain() const { return state_->programs.explain(); }

 private:
  struct State {
    explicit State(Function&& plain) : function(std::move(plain)) {}

    const Function function;
    const detail::Programs programs;
  };

  std::shared_ptr<const State> state_;
};

/// A faster version of a function that takes Vars, and gives a Var or an array, vector, pair or
/// tuple of them. It is traced once for each signature: the arguments' shapes, types and layouts,
/// and their tape's mode.
///
/// The tensors, parameters and models that it captures may change between calls. Its other C++
/// state, such as a captured `double`, is read only while it is traced; pass what varies as a
/// tensor. A function that cannot be replayed, such as one that branches on a value, runs as it is,
/// and `explain` says why.
template <class Function>
Compiled<Function> compile(Function function) {
  return Compiled<Function>(std::move(function));
}

}  // namespace autodiff
