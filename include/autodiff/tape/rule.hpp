#pragma once

// An op's rule, which gives it forward mode and derivatives of every order.
//
// A rule is written in ordinary ops on Vars, so that it can itself be differentiated. An op names
// its kind with `static constexpr auto rule = Rule::elementwise;`. Its `backprop`, if it has one,
// still serves for plain gradients; if it has none, the rule does.

#include <cstddef>
#include <span>

#include "autodiff/tape/var.hpp"

namespace autodiff {

namespace detail {
class GradientSum;
struct RuleAccess;
}  // namespace detail

/// The kinds of rule, and the functions that each asks of the op.
enum class Rule {
  /// The op is linear in its real inputs, taken together. It needs a `backprop` or an `adjoint`,
  /// and a copy of it must be able to run forward again.
  linear,

  /// `Var derivative(const Var& x, const Var& y) const` is the slope of each element. An op of
  /// several inputs, which may broadcast, has `Var partial(const RuleCall&, std::size_t input,
  /// const Var& d) const` instead: d times the slope in that input, or undefined for zero.
  elementwise,

  /// `Var tangent(const Tangents&) const` is forward mode, and `void adjoint(Adjoints&, const Var&
  /// dy) const` is reverse mode. One is enough, as the other is its transpose. With several outputs
  /// the first gives a `std::vector<Var>`, and the second takes a `std::span<const Var>`. An
  /// undefined Var stands for zeros.
  by_hand,

  /// `reference` takes Vars where `forward` takes tensors, and computes the same from other ops. It
  /// runs in place of `forward` wherever more than a plain gradient may be asked for.
  reference,
};

/// The call that a rule differentiates. Anything that varies smoothly with the inputs must be
/// computed from these Vars, as a tensor that the op saved would count as a constant.
class RuleCall {
 public:
  /// The number of inputs.
  [[nodiscard]] std::size_t inputs() const { return inputs_.size(); }

  /// An `input` or an `output`, with its layout.
  [[nodiscard]] const Var& input(std::size_t number = 0) const;
  [[nodiscard]] const Var& output(std::size_t number = 0) const;

 private:
  friend struct detail::RuleAccess;
  friend class Tangents;
  friend class Adjoints;
  RuleCall(std::span<const Var> inputs, std::span<const Var> outputs)
      : inputs_(inputs), outputs_(outputs) {}

  std::span<const Var> inputs_;
  std::span<const Var> outputs_;
};

/// The argument of an op's `tangent`: the direction in which its inputs move.
class Tangents : public RuleCall {
 public:
  /// Whether this input moves.
  [[nodiscard]] bool has(std::size_t input) const;

  /// How fast it does; zeros if it does not.
  [[nodiscard]] Var tangent(std::size_t input = 0) const;

 private:
  friend struct detail::RuleAccess;
  Tangents(const RuleCall& call, std::span<const Var> tangents)
      : RuleCall(call), tangents_(tangents) {}

  std::span<const Var> tangents_;
};

/// Where an op's `adjoint` delivers gradients.
class Adjoints : public RuleCall {
 public:
  /// Whether this input needs a gradient.
  [[nodiscard]] bool wants(std::size_t input) const;

  /// Delivers a gradient, summed over any axes along which the input broadcasts to it. Does nothing
  /// if it is undefined or not wanted.
  void add_grad(std::size_t input, const Var& gradient);

 private:
  friend struct detail::RuleAccess;
  Adjoints(const RuleCall& call, std::span<detail::GradientSum* const> sums)
      : RuleCall(call), sums_(sums) {}

  std::span<detail::GradientSum* const> sums_;  // null where not wanted
};

}  // namespace autodiff
