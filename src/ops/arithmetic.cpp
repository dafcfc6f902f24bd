#include "autodiff/ops/arithmetic.hpp"

#include "kernels/accumulate.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/common_shape.hpp"
#include "ops/broadcast.hpp"
#include "tape/lean_gradients.hpp"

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
  if (gradient) kernels<ArithmeticKernels>(dy.device()).combine(op, dy, other, gradient);
}

/// The same, for a gradient that needs both operands.
void partial_back(Partial partial, const Tensor& dy, const Tensor& a, const Tensor& b,
                  Into gradient) {
  if (gradient) kernels<ArithmeticKernels>(dy.device()).backprop(partial, dy, a, b, gradient);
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

void ArithmeticOps::backprop_div(const Tensor& dy, const Tensor& a, const Tensor& b, Into da,
                                 Into db) {
  prepare(Check("backprop_div"), dy, a, b, da, db);
  combine_back(Arithmetic::div, dy, b, da);
  partial_back(Partial::divisor, dy, a, b, db);
}

void ArithmeticOps::backprop_maximum(const Tensor& dy, const Tensor& a, const Tensor& b, Into da,
                                     Into db) {
  prepare(Check("backprop_maximum"), dy, a, b, da, db);
  partial_back(Partial::maximum_a, dy, a, b, da);
  partial_back(Partial::maximum_b, dy, a, b, db);
}

void ArithmeticOps::backprop_minimum(const Tensor& dy, const Tensor& a, const Tensor& b, Into da,
                                     Into db) {
  prepare(Check("backprop_minimum"), dy, a, b, da, db);
  partial_back(Partial::minimum_a, dy, a, b, da);
  partial_back(Partial::minimum_b, dy, a, b, db);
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
    const Shape& whole = output_shape(call);
    if (!negate && shape == whole) return add_compact_grad(call, input, dy);
    if (dy.shape() == whole) return sum_back(dy, grad_in_place_of(dy, call, input), negate);
    add_compact_grad(call, input, sum_compact(dy, whole, shape, negate ? -1 : 1));
  }

  /// `sign` times the sums, down to `shape`, of what a compact dy stands for. They are compact too.
  static Tensor sum_compact(const Tensor& dy, const Shape& whole, const Shape& shape, double sign) {
    Shape kept = shape;
    double repeats = 1;
    for (int back = 1; back <= whole.rank(); ++back) {
      if (back <= dy.rank() && dy.shape(-back) != 1) continue;
      if (back > shape.rank() || shape[-back] == 1) repeats *= static_cast<double>(whole[-back]);
      if (back <= shape.rank()) kept = kept.with(-back, 1);
    }
    Tensor sums = empty_like(dy, kept);
    sum_back(dy, overwrite(sums));
    kernels<AccumulateKernels>(dy.device()).accumulate(sums, sign * repeats, overwrite(sums));
    return sums;
  }
};

/// Delivers `dy op other`, which stays compact if both are. With `last`, dy is not needed again.
void deliver_product(Backward& call, std::size_t input, Arithmetic op, const Tensor& dy,
                     const Tensor& other, bool last) {
  const Shape& whole = output_shape(call);
  if (dy.shape() != whole && call.shape(input) == whole) {
    if (const Shape shape = common_shape({&dy}, other); shape.size() < whole.size()) {
      Tensor product = empty_like(dy, shape);
      combine_back(op, dy, other, overwrite(product));
      return add_compact_grad(call, input, product);
    }
  }
  combine_back(op, dy, other,
               last ? grad_in_place_of(dy, call, input) : prepared_grad(call, input));
}

/// An op whose backprop needs the operands.
template <auto Kernel>
struct SavingOp {
  static constexpr auto rule = Rule::elementwise;
  Saved saved_a;
  Saved saved_b;

  Tensor run(Forward& call, const Tensor& a, const Tensor& b, bool needs_a, bool needs_b) {
    Tensor y = Kernel(a, b);
    keep_layout_of_rows(call, {&a, &b}, y);
    if (needs_a) saved_a = call.save(a);
    if (needs_b) saved_b = call.save(b);
    return y;
  }
};

struct AddOp : AddingOp<ArithmeticOps::add, false> {
  static constexpr std::string_view name = "add";
};

struct SubOp : AddingOp<ArithmeticOps::sub, true> {
  static constexpr std::string_view name = "sub";
};

struct MulOp : SavingOp<ArithmeticOps::mul> {
  static constexpr std::string_view name = "mul";

  Tensor forward(Forward& call, const Tensor& a, const Tensor& b) {
    return run(call, a, b, call.wants(1), call.wants(0));
  }

  void backprop(Backward& call, const Tensor& dy) const {
    if (is_same_input(call, 0, 1)) {
      return partial_back(Partial::square, dy, *saved_a, *saved_b, grad_in_place_of(dy, call, 0));
    }
    // The operand that was not broadcast goes last, and may take dy's place.
    const bool both = call.wants(0) && call.wants(1);
    const std::size_t last = !call.wants(0) || (both && saved_a->size() < saved_b->size()) ? 1 : 0;
    if (both) deliver_product(call, 1 - last, Arithmetic::mul, dy, operand(last), false);
    if (!call.wants(last)) return;
    deliver_product(call, last, Arithmetic::mul, dy, operand(1 - last), true);
  }

  [[nodiscard]] const Tensor& operand(std::size_t input) const {
    return input == 0 ? *saved_a : *saved_b;
  }

  static Var partial(const RuleCall& call, std::size_t input, const Var& d) {
    return d * call.input(1 - input);
  }
};

struct DivOp : SavingOp<ArithmeticOps::div> {
  static constexpr std::string_view name = "div";

  Tensor forward(Forward& call, const Tensor& a, const Tensor& b) {
    return run(call, a, b, call.wants(1), true);
  }

  void backprop(Backward& call, const Tensor& dy) const {
    if (call.wants(1)) {
      partial_back(Partial::divisor, dy, *saved_a, *saved_b,
                   call.wants(0) ? prepared_grad(call, 1) : grad_in_place_of(dy, call, 1));
    }
    if (call.wants(0)) deliver_product(call, 0, Arithmetic::div, dy, *saved_b, true);
  }

  static Var partial(const RuleCall& call, std::size_t input, const Var& d) {
    const Var share = d / call.input(1);
    return input == 0 ? share : -share * call.output();
  }
};

template <auto Kernel, Partial OfA, Partial OfB>
struct ChoosingOp : SavingOp<Kernel> {
  Tensor forward(Forward& call, const Tensor& a, const Tensor& b) {
    return this->run(call, a, b, true, true);
  }

  void backprop(Backward& call, const Tensor& dy) const {
    partial_back(OfB, dy, *this->saved_a, *this->saved_b, prepared_grad(call, 1));
    partial_back(OfA, dy, *this->saved_a, *this->saved_b, grad_in_place_of(dy, call, 0));
  }

  static Var partial(const RuleCall& call, std::size_t input, const Var& d) {
    const Var& a = call.input(0);
    const Var chose_a = logical_or(equal(call.output(), a), not_equal(a, a));
    return input == 0 ? where(chose_a, d, 0) : where(chose_a, 0, d);
  }
};

struct MaximumOp : ChoosingOp<ArithmeticOps::maximum, Partial::maximum_a, Partial::maximum_b> {
  static constexpr std::string_view name = "maximum";
};

struct MinimumOp : ChoosingOp<ArithmeticOps::minimum, Partial::minimum_a, Partial::minimum_b> {
  static constexpr std::string_view name = "minimum";
};

}  // namespace

Var add(const Operand& a, const Operand& b) {
  return taking_compact_dy(apply_to_operands(AddOp{}, a, b));
}
Var sub(const Operand& a, const Operand& b) {
  return taking_compact_dy(apply_to_operands(SubOp{}, a, b));
}
Var mul(const Operand& a, const Operand& b) {
  return taking_compact_dy(apply_to_operands(MulOp{}, a, b));
}
Var div(const Operand& a, const Operand& b) {
  return taking_compact_dy(apply_to_operands(DivOp{}, a, b, Use::real));
}
Var maximum(const Operand& a, const Operand& b) {
  return taking_compact_dy(apply_to_operands(MaximumOp{}, a, b));
}
Var minimum(const Operand& a, const Operand& b) {
  return taking_compact_dy(apply_to_operands(MinimumOp{}, a, b));
}

}  // namespace autodiff
