#pragma once

// An op as the tape holds it, and how its functions are found.

#include <concepts>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "autodiff/tape/op_call.hpp"
#include "autodiff/tape/rule.hpp"

namespace autodiff::detail {

/// Which of a RecordedOp's functions may be called.
struct Hooks {
  bool backprop = false;
  bool derivative = false;
  bool partial = false;
  bool tangent = false;
  bool adjoint = false;
  bool linear = false;

  [[nodiscard]] constexpr bool has_rule() const {
    return derivative || partial || tangent || adjoint || linear;
  }
};

class RecordedOp {
 public:
  virtual ~RecordedOp() = default;
  [[nodiscard]] virtual Hooks hooks() const = 0;

  virtual void backprop(Backward& call, std::span<const Tensor> dy) = 0;
  [[nodiscard]] virtual Var derivative(const RuleCall& call) const = 0;
  [[nodiscard]] virtual Var partial(const RuleCall& call, std::size_t input,
                                    const Var& d) const = 0;
  [[nodiscard]] virtual std::vector<Var> tangent(const Tangents& call) const = 0;
  virtual void adjoint(Adjoints& call, std::span<const Var> dy) const = 0;

  /// Applies a copy of the op, if it can be copied, and replaces `outputs`.
  virtual void rerun(std::span<const Var> inputs, std::vector<Var>& outputs) const = 0;

  /// Null if it cannot be copied.
  [[nodiscard]] virtual std::unique_ptr<RecordedOp> copy() const = 0;
};

struct WithBackprop {
  int backprop;
};

// The name is ambiguous here if the op has it too, however it is declared there. So a backprop that
// is overloaded gets called, and one that is private or takes other types does not compile.
template <class Op>
struct BackpropProbe : std::conditional_t<std::is_final_v<Op>, std::false_type, Op>,
                       WithBackprop {};

template <class Op>
concept HasBackprop = (requires { &Op::backprop; }) ||
                      !(requires { &BackpropProbe<Op>::backprop; });

template <class Op>
concept HasBackward = std::is_member_function_pointer_v<decltype(&Op::backward)> ||
    std::is_function_v<decltype(Op::backward)>;

// A rule's functions count only beside a member of the type Rule, so no name is taken from users.
template <class Op, Rule Kind>
concept HasRule = std::same_as<decltype(Op::rule), const Rule> &&(Op::rule == Kind);

template <class Op>
concept HasDerivative = requires(const Op& op, const Var& x) {
  op.derivative(x, x);
};

template <class Op>
concept HasPartial = requires(const Op& op, const RuleCall& call, const Var& d) {
  op.partial(call, std::size_t{}, d);
};

template <class Op>
concept HasTangent = requires(const Op& op, const Tangents& call) {
  op.tangent(call);
};

template <class Op>
concept HasAdjoint = std::is_member_function_pointer_v<decltype(&Op::adjoint)> ||
    std::is_function_v<decltype(Op::adjoint)>;

template <class Op>
concept HasReference = std::is_member_function_pointer_v<decltype(&Op::reference)> ||
    std::is_function_v<decltype(Op::reference)>;

template <class Op>
constexpr Hooks hooks_of() {
  Hooks hooks{.backprop = HasBackprop<Op>};
  if constexpr (HasRule<Op, Rule::linear>) {
    static_assert(HasBackprop<Op> || HasAdjoint<Op>, "a linear op needs a backprop or an adjoint");
    hooks.linear = true;
    hooks.adjoint = HasAdjoint<Op>;
  } else if constexpr (HasRule<Op, Rule::elementwise>) {
    static_assert(HasDerivative<Op> != HasPartial<Op>, "give the op a derivative or a partial");
    hooks.derivative = HasDerivative<Op>;
    hooks.partial = HasPartial<Op>;
  } else if constexpr (HasRule<Op, Rule::by_hand>) {
    static_assert(HasTangent<Op> || HasAdjoint<Op>, "give the op a tangent or an adjoint");
    hooks.tangent = HasTangent<Op>;
    hooks.adjoint = HasAdjoint<Op>;
  }
  return hooks;
}

template <class Op>
constexpr Backprop backprop_of() {
  if constexpr (HasBackprop<Op>) {
    return Backprop::present;
  } else if constexpr (hooks_of<Op>().has_rule() || HasRule<Op, Rule::reference>) {
    return Backprop::by_rule;
  } else if constexpr (HasDerivative<Op> || HasPartial<Op> || HasTangent<Op> || HasAdjoint<Op> ||
                       HasReference<Op>) {
    return Backprop::rule_unnamed;
  } else {
    return HasBackward<Op> ? Backprop::misnamed : Backprop::none;
  }
}

/// The backprop of an op that has only a rule.
void backprop_by_rule(const RecordedOp& op, Backward& call, std::span<const Tensor> dy);

inline std::vector<Var> as_list(std::vector<Var> vars) { return vars; }
std::vector<Var> as_list(Var var);

inline void assign(std::vector<Var>& list, std::vector<Var>&& vars) { list = std::move(vars); }
void assign(std::vector<Var>& list, Var&& var);

/// `Rerun::run(op, inputs)` applies the op to a list of Vars.
template <class Op, bool ManyOutputs, class Rerun>
class Recorded final : public RecordedOp {
  static constexpr Hooks has = hooks_of<Op>();

 public:
  explicit Recorded(Op&& op) : op_(std::move(op)) {}

  [[nodiscard]] Hooks hooks() const override { return has; }

  void backprop(Backward& call, std::span<const Tensor> dy) override {
    if constexpr (has.backprop) {
      op_.backprop(call, one_or_all(dy));
    } else {
      backprop_by_rule(*this, call, dy);
    }
  }

  [[nodiscard]] Var derivative([[maybe_unused]] const RuleCall& call) const override {
    if constexpr (has.derivative) return op_.derivative(call.input(), call.output());
    return {};
  }

  [[nodiscard]] Var partial([[maybe_unused]] const RuleCall& call,
                            [[maybe_unused]] std::size_t input,
                            [[maybe_unused]] const Var& d) const override {
    if constexpr (has.partial) return op_.partial(call, input, d);
    return {};
  }

  [[nodiscard]] std::vector<Var> tangent([[maybe_unused]] const Tangents& call) const override {
    if constexpr (has.tangent) return as_list(op_.tangent(call));
    return {};
  }

  void adjoint([[maybe_unused]] Adjoints& call,
               [[maybe_unused]] std::span<const Var> dy) const override {
    if constexpr (has.adjoint) op_.adjoint(call, one_or_all(dy));
  }

  void rerun([[maybe_unused]] std::span<const Var> inputs,
             [[maybe_unused]] std::vector<Var>& outputs) const override {
    if constexpr (std::is_copy_constructible_v<Op>) assign(outputs, Rerun::run(Op(op_), inputs));
  }

  [[nodiscard]] std::unique_ptr<RecordedOp> copy() const override {
    if constexpr (std::is_copy_constructible_v<Op>) {
      return std::unique_ptr<RecordedOp>(new Recorded(Op(op_)));
    }
    return {};
  }

 private:
  template <class Value>
  static decltype(auto) one_or_all(std::span<const Value> dy) {
    if constexpr (ManyOutputs) {
      return dy;
    } else {
      return dy[0];
    }
  }

  Op op_;
};

}  // namespace autodiff::detail
