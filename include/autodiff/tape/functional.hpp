#pragma once

// Derivatives of a plain function. They nest, in any mix and to any depth, and work inside a
// training loop.
//
// The function takes a Var for each argument, and gives a Var; or, but for a gradient or a Hessian,
// a `std::array` or `std::vector` of them. A derivative has the form of what it belongs to.
//
// | Point | The function takes | Derivatives are |
// |---|---|---|
// | Tensors or ragged batches | A Var for each | Tensors |
// | Vars | A Var for each | Vars, on the arguments' tape |
// | A `std::vector` of either | A `std::span<const Var>` | The same |
// | A `std::vector<Parameter>` | A `Tape&`, whose `input` a model needs | Vars |
//
// A derivative is never taken for a constant: if it depends on anything that an outer tape tracks,
// as an argument, a captured Var or a trainable parameter, then that tape tracks it too. Dropout is
// on only if the arguments are on a training tape.

#include <utility>

#include "autodiff/detail/differentiate.hpp"
#include "autodiff/tape/tape.hpp"

namespace autodiff {

/// How `jacobian` fills its matrix.
enum class Sweep {
  cheaper,  ///< Whichever costs less; reverse if an op has no rule.
  forward,  ///< A pass for each element of the arguments.
  reverse,  ///< A pass for each element of the results.
};

/// For a function whose result has one element: `auto [y, dx, dw] = value_and_grad(f)(x, w)`. With
/// a list as the point, it gives the value and the list of gradients.
template <class Function>
auto value_and_grad(Function function) {
  return [function = std::move(function)](const detail::Argument auto&... arguments) {
    using Leaf = detail::Leaf<std::remove_cvref_t<decltype(arguments)>...>;
    const detail::Call call(function, detail::as_one(arguments...));
    detail::Derivatives found = detail::pull_back("grad", call.function, call.point, nullptr);
    if constexpr ((std::is_same_v<detail::Form<decltype(arguments)>, detail::One> && ...)) {
      found.derivatives.insert(found.derivatives.begin(), found.values[0]);
      return detail::unflatten<Leaf>(std::array<detail::One, 1 + sizeof...(arguments)>(),
                                     found.derivatives);
    } else {
      return std::pair(detail::unflatten<Leaf>(detail::One(), found.values),
                       detail::unflatten<Leaf>(call.arguments, found.derivatives));
    }
  };
}

/// The gradients alone: one for one argument, and a std::array of them for several.
template <class Function>
auto grad(Function function) {
  return [function = std::move(function)](const detail::Argument auto&... arguments) {
    using Leaf = detail::Leaf<std::remove_cvref_t<decltype(arguments)>...>;
    const detail::Call call(function, detail::as_one(arguments...));
    return detail::unflatten<Leaf>(
        call.arguments, detail::pull_back("grad", call.function, call.point, nullptr).derivatives);
  };
}

/// As `grad`, for results of any shape. Each Jacobian has the result's axes and then the
/// argument's. For several results, `[i][j]` is that of result i in argument j.
template <class Function>
auto jacobian(Function function, Sweep sweep = Sweep::cheaper) {
  return [function = std::move(function), sweep](const detail::Argument auto&... arguments) {
    using Leaf = detail::Leaf<std::remove_cvref_t<decltype(arguments)>...>;
    const detail::Call call(function, detail::as_one(arguments...));
    const detail::Vars blocks = detail::jacobians(call.function, call.point, sweep).derivatives;
    const detail::Reader<Leaf> next{blocks};
    return detail::fill_form(call.results, [&] { return detail::fill_form(call.arguments, next); });
  };
}

/// The second derivatives of a function whose result has one element, with the argument's axes
/// twice. For several arguments, `[i][j]` is the block of arguments i and j.
template <class Function>
auto hessian(Function function) {
  return [function = std::move(function)](const detail::Argument auto&... arguments) {
    using Leaf = detail::Leaf<std::remove_cvref_t<decltype(arguments)>...>;
    const detail::Call call(function, detail::as_one(arguments...));
    const detail::Vars blocks = detail::hessians(call.function, call.point);
    const detail::Reader<Leaf> next{blocks};
    return detail::fill_form(call.arguments,
                             [&] { return detail::fill_form(call.arguments, next); });
  };
}

/// Forward mode: the function's value at x, and how fast that changes along v. `auto [y, dy] =
/// jvp(f, x, v)`, or `jvp(f, {x, w}, {dx, dw})` for several arguments, which gives Vars. An integer
/// argument does not move.
template <class Function, detail::Argument At, detail::Argument Along>
auto jvp(const Function& function, const At& x, const Along& v) {
  using Leaf = detail::Leaf<At, Along>;
  const detail::Call call(function, x);
  const auto [y, dy] = detail::push_forward(call.function, call.point, detail::flat_values(v));
  return std::pair(detail::unflatten<Leaf>(call.results, y),
                   detail::unflatten<Leaf>(call.results, dy));
}
template <class Function, std::size_t Count>
auto jvp(const Function& function, const Var (&x)[Count], const Var (&v)[Count]) {
  return jvp(function, std::to_array(x), std::to_array(v));
}

/// Reverse mode: the function's value at x, and the gradient of x if that of the value is dy.
/// `auto [y, dx] = vjp(f, x, dy)`, or `vjp(f, {x, w}, dy)`.
template <class Function, detail::Argument At, detail::Argument Arriving>
auto vjp(const Function& function, const At& x, const Arriving& dy) {
  using Leaf = detail::Leaf<At, Arriving>;
  const detail::Call call(function, x);
  const detail::Vars gradients = detail::flat_values(dy);
  const auto [y, dx] = detail::pull_back("vjp", call.function, call.point, &gradients);
  return std::pair(detail::unflatten<Leaf>(call.results, y),
                   detail::unflatten<Leaf>(call.arguments, dx));
}
template <class Function, std::size_t Count, detail::Argument Arriving>
auto vjp(const Function& function, const Var (&x)[Count], const Arriving& dy) {
  return vjp(function, std::to_array(x), dy);
}

/// The Hessian at x times v, at a few times the cost of the gradient: `hvp(f, x, v)`, or `hvp(f,
/// {x, w}, {dx, dw})`.
template <class Function, detail::Argument At, detail::Argument Along>
auto hvp(const Function& function, const At& x, const Along& v) {
  const detail::Call call(function, x);
  return detail::unflatten<detail::Leaf<At, Along>>(
      call.arguments, detail::hessian_times(call.function, call.point, detail::flat_values(v)));
}
template <class Function, std::size_t Count>
auto hvp(const Function& function, const Var (&x)[Count], const Var (&v)[Count]) {
  return hvp(function, std::to_array(x), std::to_array(v));
}

}  // namespace autodiff
