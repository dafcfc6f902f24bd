#include "autodiff/ops/scan.hpp"

#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "autodiff/tape/op.hpp"
#include "kernels/scan.hpp"
#include "ops/composition.hpp"
#include "ops/layout_rules.hpp"

namespace autodiff {
namespace {

/// x in the type of its sums and products.
Tensor widened(const Tensor& x) {
  return is_real(x.dtype()) || x.dtype() == DType::u64 ? x : x.to(DType::i64);
}

/// A direction along an axis.
struct Scan {
  int axis;
  bool reverse = false;

  [[nodiscard]] Scan reversed() const { return {axis, !reverse}; }

  /// The kernel, which needs only one of its operands.
  Tensor operator()(const Tensor& factors, const Tensor& terms) const {
    Tensor y = empty_like(terms.defined() ? terms : factors);
    const int along = y.shape().resolve(axis);
    kernels<ScanKernels>(y.device())
        .scan(factors, terms, around(y.shape(), along, along + 1), reverse, y);
    return y;
  }
};

struct CumsumOp {
  static constexpr std::string_view name = "cumsum";
  static constexpr auto rule = Rule::linear;
  Scan scan;

  Tensor forward(Forward& call, const Tensor& x) const {
    keep_layout_if(call, x.shape().resolve(scan.axis) != 0);
    return scan({}, widened(x));
  }

  void backprop(Backward& call, const Tensor& dy) const {
    call.add_grad(0, scan.reversed()({}, dy));
  }
};

/// y[k + 1] = a[k] y[k] + b[k], or without b the product of the earlier a. The gradient that
/// reaches each step follows the same recurrence backwards, and so does every higher derivative.
struct RecurrenceOp {
  static constexpr auto rule = Rule::by_hand;
  std::string_view name;
  Scan scan;

  Tensor forward(Forward& call, std::span<const Tensor> inputs) const {
    keep_layout_if(call, inputs[0].shape().resolve(scan.axis) != 0);
    return scan(widened(inputs[0]), inputs.size() > 1 ? inputs[1] : Tensor());
  }

  void adjoint(Adjoints& call, const Var& dy) const {
    const std::array inputs{call.input(0), dy};
    const Var reaching = apply_list(RecurrenceOp{name, scan.reversed()}, inputs);
    if (call.wants(0)) call.add_grad(0, reaching * call.output());
    if (call.inputs() > 1) call.add_grad(1, reaching);
  }
};

Var earlier_products(std::string_view name, const Var& x, int axis) {
  return apply_list(RecurrenceOp{name, {axis}}, {&x, 1});
}

}  // namespace

Var cumsum(const Var& x, int axis) { return apply(CumsumOp{{axis}}, x); }

Var cumprod(const Var& x, int axis) {
  const Var earlier = earlier_products("cumprod", x, axis);
  return (earlier * x).with_layout(earlier.layout());
}

Var prod(const Var& x, const Axes& axes, const ReduceOptions& options) {
  return with_context("prod", [&] {
    const auto [lines, axis, result] = Merged(x, axes, options);
    if (lines.shape(axis) == 0) return reshape(sum(lines, axis) + 1, result);
    const SliceOptions last{.axis = axis, .start = -1};
    return reshape(slice(earlier_products("prod", lines, axis), last) * slice(lines, last), result);
  });
}

}  // namespace autodiff
