// The mathematical functions of two operands, and their slopes.

#include "autodiff/ops/math.hpp"
#include "autodiff/ops/reduce.hpp"
#include "kernels/math.hpp"
#include "ops/broadcast.hpp"
#include "ops/math_call.hpp"

namespace autodiff {
namespace {

template <class Formula>
Var function_of_pairs(const Operand& a, const Operand& b,
                      std::optional<IntegerFunction> for_integers = {});

}  // namespace

namespace formulas {
namespace {

/// The operands, the result, and which operand moves.
struct PairPoint {
  const Var& a;
  const Var& b;
  const Var& y;
  bool in_a;
};

/// A distance to divide by. At the origin the dividend is 0, and so then is the slope.
Var nonzero_radius(const Var& radius) { return where(equal(radius, 0), 1, radius); }

/// A coordinate over the distance. An infinite one gives its sign, the limit along its axis.
Var direction_cosine(const Var& coordinate, const Var& radius) {
  const Var is_infinite = autodiff::isinf(coordinate);
  return where(is_infinite, sign(coordinate), coordinate) /
         where(is_infinite, 1, nonzero_radius(radius));
}

// `partly(formula, d, at)` is d times the slope in one operand.

Var partly(Hypot /*f*/, const Var& d, const PairPoint& at) {
  return d * direction_cosine(at.in_a ? at.a : at.b, at.y);
}

Var partly(Atan2 /*f*/, const Var& d, const PairPoint& at) {
  const Var radius = hypot(at.a, at.b);  // whose square could overflow
  return d * (direction_cosine(at.in_a ? at.b : -at.a, radius) / nonzero_radius(radius));
}

Var partly(Gap /*f*/, const Var& d, const PairPoint& at) { return at.in_a ? d : -d; }

Var partly(LogAddExp /*f*/, const Var& d, const PairPoint& at) {
  return d *
         sigmoid(at.in_a ? function_of_pairs<Gap>(at.a, at.b) : function_of_pairs<Gap>(at.b, at.a));
}

/// b a^(b - 1) and y log(a). At a = 0 the infinite factor gives way where the other one is 0.
Var partly(TensorPow /*f*/, const Var& d, const PairPoint& at) {
  const Var at_zero = equal(at.a, 0);
  if (!at.in_a) return d * (at.y * log(where(logical_and(at_zero, at.b >= 0), 1, at.a)));
  return d * (at.b * pow(at.a, where(logical_and(at_zero, equal(at.b, 0)), 0, at.b - 1)));
}

Var partly(Remainder /*f*/, const Var& d, const PairPoint& at) {
  return at.in_a ? d : -d * floor_divide(at.a, at.b);
}

Var partly(FloorDivide /*f*/, const Var& /*d*/, const PairPoint& /*at*/) { return {}; }

}  // namespace
}  // namespace formulas

namespace {

void check_second_integers(const Check& check, IntegerFunction function, const Tensor& b) {
  if (function != IntegerFunction::power) {
    if (sum(equal(b, 0)).item() > 0) check.fail<ValueError>("division by zero");
  } else if (sum(less(b, 0)).item() > 0) {
    check.fail<ValueError>("an integer has no negative powers; cast it first");
  }
}

struct PairFunctionOp {
  static constexpr auto rule = Rule::elementwise;
  std::string_view name;
  FormulaCall formula;
  std::optional<IntegerFunction> for_integers;

  Tensor forward(Forward& call, const Tensor& a, const Tensor& b) const {
    const Check check(name);
    check.same_type("b", b, a);
    Tensor y = empty_like(a, broadcast_shape(check, a.shape(), b.shape()));
    keep_layout_of_rows(call, {&a, &b}, y);
    if (for_integers && is_integer(a.dtype())) {
      if (y.size() > 0) check_second_integers(check, *for_integers, b);
      kernels<MathKernels>(a.device()).evaluate_integers(*for_integers, a, b, y);
    } else {
      kernels<MathKernels>(a.device()).evaluate_pairs(formula, a, b, y);
    }
    return y;
  }

  [[nodiscard]] Var partial(const RuleCall& call, std::size_t input, const Var& d) const {
    const formulas::PairPoint at{call.input(0), call.input(1), call.output(), input == 0};
    Var result;
    formula.visit(formulas::PairFunctions(), [&](auto f) { result = formulas::partly(f, d, at); });
    return result;
  }
};

template <class Formula>
Var function_of_pairs(const Operand& a, const Operand& b,
                      std::optional<IntegerFunction> for_integers) {
  const PairFunctionOp op{
      listed_name<Formula>(), {Formula{}, formulas::PairFunctions()}, for_integers};
  return apply_to_operands(op, a, b, for_integers ? Use::arithmetic : Use::real);
}

}  // namespace

Var atan2(const Operand& y, const Operand& x) { return function_of_pairs<formulas::Atan2>(y, x); }
Var hypot(const Operand& a, const Operand& b) { return function_of_pairs<formulas::Hypot>(a, b); }

Var logaddexp(const Operand& a, const Operand& b) {
  return function_of_pairs<formulas::LogAddExp>(a, b);
}

Var pow(const Operand& base, const Operand& exponent) {
  return function_of_pairs<formulas::TensorPow>(base, exponent, IntegerFunction::power);
}

Var remainder(const Operand& a, const Operand& b) {
  return function_of_pairs<formulas::Remainder>(a, b, IntegerFunction::remainder);
}

Var floor_divide(const Operand& a, const Operand& b) {
  return function_of_pairs<formulas::FloorDivide>(a, b, IntegerFunction::quotient);
}

}  // namespace autodiff
