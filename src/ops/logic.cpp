// Comparisons, logic and `where`: the part of arithmetic.hpp that deals in bool.

#include "kernels/logic.hpp"

#include "ops/broadcast.hpp"
#include "tape/lean_gradients.hpp"

namespace autodiff {
namespace {

Shape where_shape(const Check& check, const Tensor& condition, const Shape& a, const Shape& b) {
  check.dtype("the condition", condition, DType::boolean);
  return broadcast_shape(check, condition.shape(), broadcast_shape(check, a, b));
}

}  // namespace

Tensor ArithmeticOps::where(const Tensor& condition, const Tensor& a, const Tensor& b) {
  const Check check("where");
  check.defined("a", a);
  check.same_type("b", b, a);
  check.same_device("the condition", condition, a);
  Tensor y = empty_like(a, where_shape(check, condition, a.shape(), b.shape()));
  kernels<LogicKernels>(a.device()).where(condition, a, b, y);
  return y;
}

void ArithmeticOps::backprop_where(const Tensor& dy, const Tensor& condition, const Shape& a,
                                   const Shape& b, Into da, Into db) {
  const Check check("backprop_where");
  check.real("dy", dy);
  check.same_device("the condition", condition, dy);
  check.shape("dy", dy, where_shape(check, condition, a, b));
  da = check.prepare("da", da, dy, a);
  db = check.prepare("db", db, dy, b);
  const auto& logic = kernels<LogicKernels>(dy.device());
  if (da) logic.mask(condition, true, dy, da);
  if (db) logic.mask(condition, false, dy, db);
}

namespace {

struct WhereOp {
  static constexpr std::string_view name = "where";
  static constexpr auto rule = Rule::elementwise;
  Saved saved_condition;

  Tensor forward(Forward& call, const Tensor& condition, const Tensor& a, const Tensor& b) {
    Tensor y = ArithmeticOps::where(condition, a, b);
    keep_layout_of_rows(call, {&condition, &a, &b}, y);
    saved_condition = call.save(condition);
    return y;
  }

  void backprop(Backward& call, const Tensor& dy) const {
    const auto& logic = kernels<LogicKernels>(dy.device());
    if (call.wants(2)) logic.mask(*saved_condition, false, dy, prepared_grad(call, 2));
    if (call.wants(1)) logic.mask(*saved_condition, true, dy, grad_in_place_of(dy, call, 1));
  }

  static Var partial(const RuleCall& call, std::size_t input, const Var& d) {
    return input == 1 ? where(call.input(0), d, 0) : where(call.input(0), 0, d);
  }
};

struct CompareOp {
  std::string_view name;
  Comparison comparison;
  bool swapped = false;

  Tensor forward(Forward& call, const Tensor& a, const Tensor& b) const {
    const Check check(name);
    check.defined("a", a);
    check.same_type("b", b, a);
    Tensor y = empty(broadcast_shape(check, a.shape(), b.shape()), DType::boolean, a.device());
    kernels<LogicKernels>(a.device()).compare(comparison, swapped ? b : a, swapped ? a : b, y);
    keep_layout_of_rows(call, {&a, &b}, y);
    return y;
  }
};

/// `a and b` is b where a holds, and a elsewhere; `a or b` is the other way round.
struct ConnectOp {
  std::string_view name;
  bool conjunction;

  Tensor forward(Forward& call, const Tensor& a, const Tensor& b) const {
    const Check check(name);
    check.dtype("a", a, DType::boolean);
    check.same_type("b", b, a);
    Tensor y = empty_like(a, broadcast_shape(check, a.shape(), b.shape()));
    kernels<LogicKernels>(a.device()).where(a, conjunction ? b : a, conjunction ? a : b, y);
    keep_layout_of_rows(call, {&a, &b}, y);
    return y;
  }
};

Var compare(const CompareOp& op, const Operand& a, const Operand& b) {
  return apply_to_operands(op, a, b, Use::comparison);
}

}  // namespace

Var where(const Var& condition, const Operand& a, const Operand& b) {
  Check("where").defined("the condition", condition.value());
  const auto [yes, no] =
      detail::OperandAccess::promoted("where", Use::selection, a, b, condition.device());
  return apply(WhereOp{}, condition, yes, no);
}

Var equal(const Operand& a, const Operand& b) {
  return compare({"equal", Comparison::equal}, a, b);
}

Var not_equal(const Operand& a, const Operand& b) {
  return compare({"not_equal", Comparison::not_equal}, a, b);
}

Var less(const Operand& a, const Operand& b) { return compare({"less", Comparison::less}, a, b); }

Var less_equal(const Operand& a, const Operand& b) {
  return compare({"less_equal", Comparison::less_equal}, a, b);
}

Var greater(const Operand& a, const Operand& b) {
  return compare({"greater", Comparison::less, true}, a, b);
}

Var greater_equal(const Operand& a, const Operand& b) {
  return compare({"greater_equal", Comparison::less_equal, true}, a, b);
}

Var logical_and(const Var& a, const Var& b) { return apply(ConnectOp{"logical_and", true}, a, b); }

Var logical_or(const Var& a, const Var& b) { return apply(ConnectOp{"logical_or", false}, a, b); }

Var logical_not(const Var& x) {
  Check("logical_not").dtype("x", x.value(), DType::boolean);
  return compare({"logical_not", Comparison::equal}, x, false);
}

}  // namespace autodiff
