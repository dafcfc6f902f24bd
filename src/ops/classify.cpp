// The functions of math.hpp that give bool.

#include "autodiff/ops/math.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "autodiff/ops/reduce.hpp"
#include "ops/broadcast.hpp"
#include "ops/interval.hpp"

namespace autodiff {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();

bool holds_reals(std::string_view op, const Var& x) {
  Check(op).defined("x", x.value());
  return is_real(x.dtype());
}

Var close_elements(std::string_view op, const Var& a, const Operand& b,
                   const CloseOptions& options) {
  const Check check(op);
  for (const double tolerance : {options.rtol, options.atol})
    require::non_negative(check, "a tolerance", tolerance);
  const Operand first(a);
  const auto [left, right] = detail::OperandAccess::vars(op, Use::comparison, first, b);
  check.same_device("b", right.value(), left.value());
  broadcast_shape(check, left.shape(), right.shape());
  const Var x = cast(detach(left), DType::f64);
  const Var y = cast(detach(right), DType::f64);

  const Var is_usual = logical_and(isfinite(x), isfinite(y));
  const Var target = where(is_usual, y, 0);
  const Var is_near =
      abs(where(is_usual, x, 0) - target) <= options.atol + options.rtol * abs(target);
  const Var is_close = where(is_usual, is_near, equal(x, y));
  return options.equal_nan ? logical_or(is_close, logical_and(isnan(x), isnan(y))) : is_close;
}

}  // namespace

Var isnan(const Var& x) {
  Check("isnan").defined("x", x.value());
  return not_equal(x, x);
}

Var isinf(const Var& x) {
  if (!holds_reals("isinf", x)) return isnan(x);
  return equal(abs(detach(x)), unbounded);
}

Var isfinite(const Var& x) {
  if (!holds_reals("isfinite", x)) return equal(x, x);
  return abs(detach(x)) < unbounded;
}

Var isclose(const Var& a, const Operand& b, const CloseOptions& options) {
  return close_elements("isclose", a, b, options);
}

bool allclose(const Var& a, const Operand& b, const CloseOptions& options) {
  return sum(logical_not(close_elements("allclose", a, b, options))).item() == 0;
}

}  // namespace autodiff
