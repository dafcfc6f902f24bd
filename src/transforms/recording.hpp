#pragma once

// One call of a function on a transform's own tape, and the sweeps over it.
//
// The forward and reverse sweeps apply each node's rule, which appends ordinary ops to the same
// tape. An outer tape that the results depend on then takes those over, and can differentiate them
// in turn. Where there is none, reverse mode is the tape's plain backward pass.

#include "autodiff/detail/differentiate.hpp"
#include "tape/nesting.hpp"

namespace autodiff::detail {

class Recording {
 public:
  /// Runs the function. `seeds` are the tangents or gradients that sweeps will be given, if they
  /// are a user's. Without `needs_rules`, only `reverse` may follow.
  Recording(const Function& function, const Point& point, std::span<const Var> seeds,
            bool needs_rules);

  [[nodiscard]] const Vars& arguments() const { return arguments_; }
  [[nodiscard]] const Vars& results() const { return results_; }

  /// Whether `forward` can pass every op.
  [[nodiscard]] bool has_every_rule() const;

  /// The results' tangents from the arguments'. Undefined stands for zeros, in and out. Unless
  /// `is_last`, another sweep may follow.
  Vars forward(std::span<const Var> tangents, bool is_last);

  /// The arguments' gradients from the results', likewise.
  Vars reverse(std::span<const Var> gradients, bool is_last);

  /// Ends it. The results, and these derivatives of them, become the caller's.
  Derivatives finish(Vars derivatives);

 private:
  struct Role {
    bool moves = false;   // it depends on the arguments
    bool needed = false;  // the results depend on it
    bool outer = false;   // it depends on what an outer tape tracks
  };

  Recording(const Function& function, const Point& point, std::span<const Var> seeds,
            bool needs_rules, TapeState* outer);
  void find_roles();
  [[nodiscard]] bool is_between(const Node& node) const;
  [[nodiscard]] bool is_outer(const Var& var) const;
  [[nodiscard]] std::int32_t own_slot(const Var& var) const;
  RuleCall open(const Node& node);
  Vars reverse_by_rules(std::span<const Var> gradients, bool is_last);
  Vars reverse_by_backprop(std::span<const Var> gradients, bool is_last);
  template <class Body>
  void at_node(std::size_t number, bool is_last, const Body& body);

  Tape tape_;
  TapeState& state_;
  Nesting nesting_;
  Vars arguments_;
  Vars results_;
  std::size_t node_count_ = 0;  // those of the function; the sweeps add more
  std::vector<Role> roles_;     // by slot; empty if no rule will be used
  Vars slopes_;                 // by node, for repeated sweeps
  Vars operands_;
};

}  // namespace autodiff::detail
