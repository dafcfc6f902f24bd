#include "autodiff/ops/statistics.hpp"

#include <cfenv>
#include <cmath>
#include <limits>

#include "autodiff/ops/activation.hpp"
#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "autodiff/ops/shaping.hpp"
#include "autodiff/ops/sort.hpp"
#include "autodiff/tape/op.hpp"
#include "core/access.hpp"
#include "ops/composition.hpp"
#include "ops/layout_rules.hpp"

namespace autodiff {
namespace {

constexpr ReduceOptions keeping_axes{.keepdims = true};

Index reduced_count(const Shape& x, const Axes& axes) {
  const AxisSet reduces = axis_set(x, axes);
  Index count = 1;
  for (int axis = 0; axis < x.rank(); ++axis) count *= reduces[axis] ? x[axis] : 1;
  return count;
}

/// The sums of the squares on the host, or undefined if any may have overflowed or underflowed.
Tensor plain_squares(const Tensor& x, const Axes& axes) {
  std::fenv_t environment;
  std::feholdexcept(&environment);  // a failed attempt must raise no flag
  const Tensor total = ReduceOps::sum(x * x, axes, keeping_axes);
  const bool fits = with_real_type(x.dtype(), [&]<class T>(T) {
    const T least = std::sqrt(std::numeric_limits<T>::min());
    return std::ranges::all_of(total.values<T>(),
                               [=](T t) { return t >= least && std::isfinite(t); });
  });
  std::fesetenv(&environment);
  return fits ? total : Tensor();
}

/// The norm for a finite p other than 0, with the reduced axes kept. None of them is empty.
struct NormOp {
  static constexpr std::string_view name = "norm";
  static constexpr auto rule = Rule::by_hand;
  double p;
  Axes axes;

  Tensor forward(Forward& call, const Tensor& x) const {
    keep_layout_if(call, !axis_set(x.shape(), axes)[0]);
    if (p == 2 && x.device().is_cpu()) {
      if (const Tensor total = plain_squares(x, axes); total.defined()) return sqrt(total).value();
    }
    // In units of the element that counts most, the powers are at most 1 and sum to at least 1.
    const Var sizes = abs(x);
    const Var leading = p > 0 ? max(sizes, axes, keeping_axes) : min(sizes, axes, keeping_axes);
    const double infinity = std::numeric_limits<double>::infinity();
    const Var is_unit = logical_and(not_equal(leading, 0), not_equal(leading, infinity));
    const Var unit = where(is_unit, leading, 1);
    const Var total = sum(pow(sizes / unit, p), axes, keeping_axes);
    return (unit * (p == 2 ? sqrt(total) : pow(total, 1 / p))).value();
  }

  // The slope is sign(x) |x / y|^(p - 1).
  void adjoint(Adjoints& call, const Var& dy) const {
    const Var at_origin = equal(call.output(), 0);
    const Var share = call.input() / where(at_origin, 1, call.output());
    call.add_grad(0, where(at_origin, 0, dy) * signed_power(share));
  }

  [[nodiscard]] Var signed_power(const Var& u) const {
    if (p == 2) return u;
    if (p > 0 && std::fmod(p, 2) == 0) return pow(u, p - 1);
    const Var is_zero = equal(u, 0);
    const Var size = where(is_zero, 0, pow(where(is_zero, 1, abs(u)), p - 1));
    return where(u < 0, -size, size);
  }
};

/// In float32, whose sums are the fastest.
Var rough_count(const Var& mask, const Axes& axes, const ReduceOptions& options) {
  return sum(cast(mask, DType::f32), axes, options);
}

/// What the variance and the standard deviation share.
struct Deviations {
  Deviations(const Check& check, const Var& x, const Axes& axes, double correction) {
    check.real("x", x.value());
    const auto count = static_cast<double>(reduced_count(x.shape(), axes));
    divisor = count == 0 && correction == 0 ? 1 : count - correction;
    if (!(divisor > 0)) {
      check.fail<ValueError>("the correction is {} but must be less than the count, {}", correction,
                             count);
    }
    // A large mean is rounded coarsely. It serves as a constant shift, which changes no spread.
    const Var shifted = x - mean(detach(x), axes, keeping_axes);
    from_mean = shifted - mean(shifted, axes, keeping_axes);
  }

  Var from_mean;
  double divisor;
};

}  // namespace

Var var(const Var& x, const Axes& axes, const VarianceOptions& options) {
  return with_context("var", [&] {
    const auto [from_mean, divisor] = Deviations(Check("var"), x, axes, options.correction);
    return sum(from_mean * from_mean, axes, {options.keepdims}) / divisor;
  });
}

Var stddev(const Var& x, const Axes& axes, const VarianceOptions& options) {
  return with_context("stddev", [&] {
    const auto [from_mean, divisor] = Deviations(Check("stddev"), x, axes, options.correction);
    return norm(from_mean, 2, axes, {options.keepdims}) / std::sqrt(divisor);
  });
}

Var median(const Var& x, const Axes& axes, const ReduceOptions& options) {
  return with_context("median", [&] {
    Check("median").real("x", x.value());
    const Merged merged(x, axes, options);
    const Index count = merged.lines.shape(merged.axis);
    if (count == 0) fail<ShapeError>("x is {}: a reduced axis is empty", x.shape());
    const Var sorted = sort(merged.lines, merged.axis);
    const auto at = [&](Index k) {
      return slice(sorted, {.axis = merged.axis, .start = k, .stop = k + 1});
    };
    const Var middle =
        count % 2 == 1 ? at(count / 2) : 0.5 * at(count / 2 - 1) + 0.5 * at(count / 2);
    const Var last = at(count - 1);  // where a NaN would be
    return reshape(where(equal(last, last), middle, last), merged.result);
  });
}

Var norm(const Var& x, double p, const Axes& axes, const ReduceOptions& options) {
  return with_context(NormOp::name, [&] {
    Check(NormOp::name).real("x", x.value());
    if (std::isnan(p)) fail<ValueError>("p must be a number");
    if (p == 0) return cast(count_nonzero(x, axes, options), x.dtype());
    if (p == 1 || (p > 0 && reduced_count(x.shape(), axes) == 0)) return sum(abs(x), axes, options);
    if (std::isinf(p)) return p > 0 ? max(abs(x), axes, options) : min(abs(x), axes, options);
    const Var kept = apply(NormOp{p, axes}, x);
    return options.keepdims ? kept : squeeze(kept, axes);
  });
}

Var count_nonzero(const Var& x, const Axes& axes, const ReduceOptions& options) {
  return with_context("count_nonzero", [&] { return sum(cast(x, DType::boolean), axes, options); });
}

Var any(const Var& x, const Axes& axes, const ReduceOptions& options) {
  return with_context("any",
                      [&] { return rough_count(cast(x, DType::boolean), axes, options) > 0; });
}

Var all(const Var& x, const Axes& axes, const ReduceOptions& options) {
  return with_context("all", [&] { return rough_count(equal(x, 0), axes, options) < 1; });
}

}  // namespace autodiff
