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

  /// Each element's predecessor, which is `start` for the first.
  [[nodiscard]] Var previous(const Var& x, double start) const {
    if (x.shape(axis) == 0) return x;
    const Var edge = full(x.shape().with(axis, 1), start, x.dtype(), x.device());
    return reverse ? concat({slice(x, {.axis = axis, .start = 1}), edge}, axis)
                   : concat({edge, slice(x, {.axis = axis, .stop = -1})}, axis);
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

/// y[k] = a[k] y[k - 1] + b[k], or without b the running product of a. The gradient that reaches
/// each y[k] follows the same recurrence backwards, and so does every higher derivative.
struct RecurrenceOp {
  static constexpr auto rule = Rule::by_hand;
  std::string_view name;
  Scan scan;

  Tensor forward(Forward& call, std::span<const Tensor> inputs) const {
    keep_layout_if(call, inputs[0].shape().resolve(scan.axis) != 0);
    return scan(widened(inputs[0]), inputs.size() > 1 ? inputs[1] : Tensor());
  }

  void adjoint(Adjoints& call, const Var& dy) const {
    const bool has_terms = call.inputs() > 1;
    const Scan back = scan.reversed();
    const std::array inputs{back.previous(call.input(0), 0), dy};
    const Var reaching = apply_list(RecurrenceOp{name, back}, inputs);
    if (call.wants(0)) call.add_grad(0, reaching * scan.previous(call.output(), has_terms ? 0 : 1));
    if (has_terms) call.add_grad(1, reaching);
  }
};

}  // namespace

Var cumsum(const Var& x, int axis) { return apply(CumsumOp{{axis}}, x); }

Var cumprod(const Var& x, int axis) { return apply_list(RecurrenceOp{"cumprod", {axis}}, {&x, 1}); }

Var prod(const Var& x, const Axes& axes, const ReduceOptions& options) {
  return as_op("prod", [&] {
    const auto [lines, axis, result] = Merged(x, axes, options);
    if (lines.shape(axis) == 0) return reshape(sum(lines, axis) + 1, result);
    const Var products = apply_list(RecurrenceOp{"prod", {axis}}, {&lines, 1});
    return reshape(slice(products, {.axis = axis, .start = -1}), result);
  });
}

}  // namespace autodiff
