#include "autodiff/ops/arithmetic.hpp"

#include "kernels/arithmetic.hpp"
#include "kernels/logic.hpp"
#include "ops/broadcast.hpp"

namespace autodiff {
namespace {

Tensor combine(const Check& check, Arithmetic op, const Tensor& a, const Tensor& b) {
  check.defined("a", a);
  check.same_type("b", b, a);
  if (op == Arithmetic::div) check.real("a", a);
  if (a.dtype() == DType::boolean) check.fail<TypeError>("bool is not a number; cast it first");
  Tensor y = a.shape() == b.shape() ? empty_like(a)
                                    : empty_like(a, broadcast_shape(check, a.shape(), b.shape()));
  kernels<ArithmeticKernels>(a.device()).combine(op, a, b, overwrite(y));
  return y;
}

void prepare(const Check& check, const Tensor& dy, const Shape& a, const Shape& b, Into& da,
             Into& db) {
  check.real("dy", dy);
  check.shape("dy", dy, broadcast_shape(check, a, b));
  da = check.prepare("da", da, dy, a);
  db = check.prepare("db", db, dy, b);
}

void prepare(const Check& check, const Tensor& dy, const Tensor& a, const Tensor& b, Into& da,
             Into& db) {
  check.defined("dy", dy);
  check.same_type("a", a, dy);
  check.same_type("b", b, dy);
  prepare(check, dy, a.shape(), b.shape(), da, db);
}

/// Puts `dy op other` into a prepared gradient, summed back if its operand was broadcast.
void combine_back(Arithmetic op, const Tensor& dy, const Tensor& other, Into gradient) {
  if (!gradient) return;
  const auto& arithmetic = kernels<ArithmeticKernels>(dy.device());
  if (gradient.tensor->shape() == dy.shape()) return arithmetic.combine(op, dy, other, gradient);
  Tensor whole = empty_like(dy);
  arithmetic.combine(op, dy, other, overwrite(whole));
  sum_back(whole, gradient);
}

void backprop_choice(const Check& check, Arithmetic op, const Tensor& dy, const Tensor& a,
                     const Tensor& b, Into da, Into db) {
  prepare(check, dy, a, b, da, db);
  Tensor chose_a = empty(dy.shape(), DType::boolean, dy.device());
  kernels<LogicKernels>(dy.device())
      .compare(Comparison::same, combine(check, op, a, b), a, chose_a);
  ArithmeticOps::backprop_where(dy, chose_a, a.shape(), b.shape(), da, db);
}

}  // namespace

Tensor ArithmeticOps::add(const Tensor& a, const Tensor& b) {
  return combine(Check("add"), Arithmetic::add, a, b);
}

Tensor ArithmeticOps::sub(const Tensor& a, const Tensor& b) {
  return combine(Check("sub"), Arithmetic::sub, a, b);
}

Tensor ArithmeticOps::mul(const Tensor& a, const Tensor& b) {
  return combine(Check("mul"), Arithmetic::mul, a, b);
}

Tensor ArithmeticOps::div(const Tensor& a, const Tensor& b) {
  return combine(Check("div"), Arithmetic::div, a, b);
}

Tensor ArithmeticOps::maximum(const Tensor& a, const Tensor& b) {
  return combine(Check("maximum"), Arithmetic::maximum, a, b);
}

Tensor ArithmeticOps::minimum(const Tensor& a, const Tensor& b) {
  return combine(Check("minimum"), Arithmetic::minimum, a, b);
}

void ArithmeticOps::backprop_add(const Tensor& dy, const Shape& a, const Shape& b, Into da,
                                 Into db) {
  prepare(Check("backprop_add"), dy, a, b, da, db);
  sum_back(dy, da);
  sum_back(dy, db);
}

void ArithmeticOps::backprop_sub(const Tensor& dy, const Shape& a, const Shape& b, Into da,
                                 Into db) {
  prepare(Check("backprop_sub"), dy, a, b, da, db);
  sum_back(dy, da);
  sum_back(dy, db, true);
}

void ArithmeticOps::backprop_mul(const Tensor& dy, const Tensor& a, const Tensor& b, Into da,
                                 Into db) {
  prepare(Check("backprop_mul"), dy, a, b, da, db);
  combine_back(Arithmetic::mul, dy, b, da);
  combine_back(Arithmetic::mul, dy, a, db);
}

// db = -(dy / b) (a / b), because b squared could overflow.
void ArithmeticOps::backprop_div(const Tensor& dy, const Tensor& a, const Tensor& b, Into da,
                                 Into db) {
  prepare(Check("backprop_div"), dy, a, b, da, db);
  if (!db) return combine_back(Arithmetic::div, dy, b, da);
  const Tensor share = div(dy, b);
  sum_back(share, da);
  sum_back(mul(share, div(a, b)), db, true);
}

void ArithmeticOps::backprop_maximum(const Tensor& dy, const Tensor& a, const Tensor& b, Into da,
                                     Into db) {
  backprop_choice(Check("backprop_maximum"), Arithmetic::maximum, dy, a, b, da, db);
}

void ArithmeticOps::backprop_minimum(const Tensor& dy, const Tensor& a, const Tensor& b, Into da,
                                     Into db) {
  backprop_choice(Check("backprop_minimum"), Arithmetic::minimum, dy, a, b, da, db);
}

namespace {

/// An op whose backprop needs neither operand, and hands dy on where it can.
template <auto Kernel, bool NegatesB>
struct AddingOp {
  static constexpr auto rule = Rule::elementwise;

  Tensor forward(Forward& call, const Tensor& a, const Tensor& b) const {
    Tensor y = Kernel(a, b);
    keep_layout_of_rows(call, {&a, &b}, y);
    return y;
  }

  void backprop(Backward& call, const Tensor& dy) const {
    deliver(call, 0, dy, false);
    deliver(call, 1, dy, NegatesB);
  }

  static Var partial(const RuleCall& /*call*/, std::size_t input, const Var& d) {
    return NegatesB && input == 1 ? -d : d;
  }

  static void deliver(Backward& call, std::size_t input, const Tensor& dy, bool negate) {
    if (!call.wants(input)) return;
    const Shape& shape = call.shape(input);
    if (!negate && shape == dy.shape()) return call.add_grad(input, dy);
    sum_back(dy, Check("backprop").prepare("the gradient", call.grad(input), dy, shape), negate);
  }
};

/// An op whose backprop needs both operands.
template <auto Kernel, auto Backprop>
struct SavingOp {
  static constexpr auto rule = Rule::elementwise;
  Saved saved_a;
  Saved saved_b;

  Tensor forward(Forward& call, const Tensor& a, const Tensor& b) {
    Tensor y = Kernel(a, b);
    keep_layout_of_rows(call, {&a, &b}, y);
    saved_a = call.save(a);
    saved_b = call.save(b);
    return y;
  }

  void backprop(Backward& call, const Tensor& dy) const {
    Backprop(dy, *saved_a, *saved_b, call.grad(0), call.grad(1));
  }
};

struct AddOp : AddingOp<ArithmeticOps::add, false> {
  static constexpr std::string_view name = "add";
};

struct SubOp : AddingOp<ArithmeticOps::sub, true> {
  static constexpr std::string_view name = "sub";
};

struct MulOp : SavingOp<ArithmeticOps::mul, ArithmeticOps::backprop_mul> {
  static constexpr std::string_view name = "mul";

  static Var partial(const RuleCall& call, std::size_t input, const Var& d) {
    return d * call.input(1 - input);
  }
};

struct DivOp : SavingOp<ArithmeticOps::div, ArithmeticOps::backprop_div> {
  static constexpr std::string_view name = "div";

  static Var partial(const RuleCall& call, std::size_t input, const Var& d) {
    const Var share = d / call.input(1);
    return input == 0 ? share : -share * call.output();
  }
};

template <auto Kernel, auto Backprop>
struct ChoosingOp : SavingOp<Kernel, Backprop> {
  static Var partial(const RuleCall& call, std::size_t input, const Var& d) {
    const Var& a = call.input(0);
    const Var chose_a = logical_or(equal(call.output(), a), not_equal(a, a));
    return input == 0 ? where(chose_a, d, 0) : where(chose_a, 0, d);
  }
};

struct MaximumOp : ChoosingOp<ArithmeticOps::maximum, ArithmeticOps::backprop_maximum> {
  static constexpr std::string_view name = "maximum";
};

struct MinimumOp : ChoosingOp<ArithmeticOps::minimum, ArithmeticOps::backprop_minimum> {
  static constexpr std::string_view name = "minimum";
};

}  // namespace

Var add(const Operand& a, const Operand& b) { return apply_to_operands(AddOp{}, a, b); }
Var sub(const Operand& a, const Operand& b) { return apply_to_operands(SubOp{}, a, b); }
Var mul(const Operand& a, const Operand& b) { return apply_to_operands(MulOp{}, a, b); }
Var div(const Operand& a, const Operand& b) { return apply_to_operands(DivOp{}, a, b, Use::real); }
Var maximum(const Operand& a, const Operand& b) { return apply_to_operands(MaximumOp{}, a, b); }
Var minimum(const Operand& a, const Operand& b) { return apply_to_operands(MinimumOp{}, a, b); }

}  // namespace autodiff
