#pragma once

// What the activations share with their derivatives.

#include "autodiff/tape/op.hpp"
#include "kernels/formulas/formula.hpp"

namespace autodiff {

namespace formulas {
#include "kernels/formulas/activations-inl.hpp"

template <class Formula, class... Formulas>
concept OneOf = (std::is_same_v<Formula, Formulas> || ...);
}  // namespace formulas

/// The name of an op that is a formula, which the tests' list of ops then holds.
template <class Formula>
std::string_view listed_name() {
#ifdef AUTODIFF_LIST_OPS
  static_cast<void>(detail::listed_op<Formula>);
#endif
  return Formula::name;
}

/// A formula with its names. As it is no template, all activations share one op struct.
struct ActivationCall {
  template <class Formula>
  ActivationCall(const Formula& kernel)
      : name(listed_name<Formula>()),
        backprop_name(autodiff::backprop_name<Formula>),
        formula(kernel, formulas::Activations()) {
    if constexpr (requires { Formula::slope_from_output; }) {
      slope_from_output = Formula::slope_from_output;
    }
  }

  ActivationCall& renamed(std::string_view function, std::string_view its_backprop) {
    name = function;
    backprop_name = its_backprop;
    return *this;
  }

  std::string_view name;
  std::string_view backprop_name;
  FormulaCall formula;
  bool slope_from_output = false;
};

/// The fastest formula for x^exponent.
ActivationCall power(double exponent);

/// d times the formula's slope, as one op. `saved` is x or y, whichever that slope takes.
Var times_slope(const ActivationCall& activation, const Var& d, const Var& saved);

/// a b times the derivative of the formula's slope in `saved`; undefined if that is zero.
Var times_curvature(const ActivationCall& activation, const Var& a, const Var& b, const Var& saved);

}  // namespace autodiff
