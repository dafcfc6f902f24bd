#include "autodiff/ops/softmax.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "autodiff/ops/activation.hpp"
#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/pooling.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "autodiff/ops/reduce.hpp"
#include "autodiff/tape/op.hpp"
#include "core/access.hpp"
#include "kernels/softmax.hpp"
#include "ops/check.hpp"
#include "ops/interval.hpp"
#include "ops/layout_rules.hpp"

namespace autodiff {
namespace {

ColumnGroups along_axis(const Check& check, std::string_view name, const Tensor& x, int axis) {
  check.real(name, x);
  if (axis < -x.rank() || axis >= x.rank()) {
    check.fail<ShapeError>("{} is {} and has no axis {}", name, x.shape(), axis);
  }
  axis = x.shape().resolve(axis);
  ColumnGroups groups{1, x.shape(axis), 1};
  for (int before = 0; before < axis; ++before) groups.count *= x.shape(before);
  for (int after = axis + 1; after < x.rank(); ++after) groups.columns *= x.shape(after);
  return groups;
}

ColumnGroups along_sequences(const Check& check, std::string_view name, const Tensor& x,
                             const Layout& layout) {
  check.real(name, x, 2);
  Layout sequences = check.sequences(layout, x.shape(0));
  return {sequences.count(), 0, x.shape(1), std::move(sequences)};
}

/// 1 / temperature, kept from rounding to 0 or infinity in x's type.
double inverse_temperature(const Check& check, double temperature, const Tensor& x) {
  require::positive(check, "the temperature", temperature);
  const double largest = by_real_type<double>(x.dtype(), std::numeric_limits<float>::max(),
                                              std::numeric_limits<double>::max());
  return std::clamp(1 / temperature, 1 / largest, largest);
}

Shape reduced_shape(const Shape& shape, const LogSumExpOptions& options) {
  if (options.keepdims) return shape.with(options.axis, 1);
  const Index* axis = shape.begin() + shape.resolve(options.axis);
  std::array<Index, Shape::max_rank> sizes{};
  std::copy(axis + 1, shape.end(), std::copy(shape.begin(), axis, sizes.begin()));
  return Shape(std::span<const Index>(sizes).first(shape.rank() - 1));
}

const SoftmaxKernels& kernels_for(const Tensor& x) { return kernels<SoftmaxKernels>(x.device()); }

}  // namespace

Tensor SoftmaxOps::softmax(const Tensor& x, const SoftmaxOptions& options) {
  const Check check("softmax");
  const ColumnGroups groups = along_axis(check, "x", x, options.axis);
  const double scale = inverse_temperature(check, options.temperature, x);
  Tensor y = empty_like(x);
  kernels_for(x).softmax(x, groups, scale, y);
  return y;
}

void SoftmaxOps::backprop_softmax(const Tensor& dy, const Tensor& y, const SoftmaxOptions& options,
                                  Into dx) {
  const Check check("backprop_softmax");
  const ColumnGroups groups = along_axis(check, "y", y, options.axis);
  const double scale = inverse_temperature(check, options.temperature, y);
  check.like("dy", dy, y);
  dx = check.prepare("dx", dx, y);
  if (dx) kernels_for(y).backprop_softmax(dy, y, groups, scale, dx);
}

Tensor SoftmaxOps::log_softmax(const Tensor& x, const SoftmaxOptions& options) {
  const Check check("log_softmax");
  const ColumnGroups groups = along_axis(check, "x", x, options.axis);
  const double scale = inverse_temperature(check, options.temperature, x);
  Tensor y = empty_like(x);
  kernels_for(x).log_softmax(x, groups, scale, y);
  return y;
}

void SoftmaxOps::backprop_log_softmax(const Tensor& dy, const Tensor& y,
                                      const SoftmaxOptions& options, Into dx) {
  const Check check("backprop_log_softmax");
  const ColumnGroups groups = along_axis(check, "y", y, options.axis);
  const double scale = inverse_temperature(check, options.temperature, y);
  check.like("dy", dy, y);
  dx = check.prepare("dx", dx, y);
  if (dx) kernels_for(y).backprop_log_softmax(dy, y, groups, scale, dx);
}

Tensor SoftmaxOps::logsumexp(const Tensor& x, const LogSumExpOptions& options) {
  const ColumnGroups groups = along_axis(Check("logsumexp"), "x", x, options.axis);
  Tensor y = empty_like(x, reduced_shape(x.shape(), options));
  kernels_for(x).logsumexp(x, groups, y);
  return y;
}

void SoftmaxOps::backprop_logsumexp(const Tensor& dy, const Tensor& x,
                                    const LogSumExpOptions& options, Into dx) {
  const Check check("backprop_logsumexp");
  const ColumnGroups groups = along_axis(check, "x", x, options.axis);
  check.like("dy", dy, x, reduced_shape(x.shape(), options));
  dx = check.prepare("dx", dx, x);
  if (dx) kernels_for(x).backprop_logsumexp(dy, x, groups, dx);
}

Tensor SoftmaxOps::softmax_sequences(const Tensor& x, const Layout& layout) {
  const ColumnGroups groups = along_sequences(Check("softmax_sequences"), "x", x, layout);
  Tensor y = empty_like(x);
  kernels_for(x).softmax(x, groups, 1, y);
  return y;
}

void SoftmaxOps::backprop_softmax_sequences(const Tensor& dy, const Tensor& y, const Layout& layout,
                                            Into dx) {
  const Check check("backprop_softmax_sequences");
  const ColumnGroups groups = along_sequences(check, "y", y, layout);
  check.like("dy", dy, y);
  dx = check.prepare("dx", dx, y);
  if (dx) kernels_for(y).backprop_softmax(dy, y, groups, 1, dx);
}

namespace {

Var total_along(const Var& x, int axis) { return sum(x, axis, {.keepdims = true}); }

Var tempered(const Var& x, const SoftmaxOptions& options) {
  if (options.temperature == 1) return x;
  return x * inverse_temperature(Check("softmax"), options.temperature, x.value());
}

/// An op whose backprop needs only its output.
template <auto Compute, auto Backprop, class Options = SoftmaxOptions>
struct Normalization {
  static constexpr auto rule = Rule::by_hand;
  Options options;
  Saved saved_y;

  Tensor forward(Forward& call, const Tensor& x) {
    Tensor y = Compute(x, options);
    saved_y = call.save(y);
    call.keep_layout();
    return y;
  }

  void backprop(Backward& call, const Tensor& dy) const {
    Backprop(dy, *saved_y, options, call.grad(0));
  }
};

struct SoftmaxOp : Normalization<SoftmaxOps::softmax, SoftmaxOps::backprop_softmax> {
  static constexpr std::string_view name = "softmax";

  [[nodiscard]] Var tangent(const Tangents& call) const { return times(call, call.tangent(0)); }
  void adjoint(Adjoints& call, const Var& dy) const { call.add_grad(0, times(call, dy)); }

  /// The Jacobian, which is symmetric, times v.
  [[nodiscard]] Var times(const RuleCall& call, const Var& v) const {
    const Var& y = call.output(0);
    return tempered(y * (v - total_along(y * v, options.axis)), options);
  }
};

struct LogSoftmaxOp : Normalization<SoftmaxOps::log_softmax, SoftmaxOps::backprop_log_softmax> {
  static constexpr std::string_view name = "log_softmax";

  [[nodiscard]] Var tangent(const Tangents& call) const {
    const Var dx = call.tangent(0);
    return tempered(dx - total_along(exp(call.output(0)) * dx, options.axis), options);
  }

  void adjoint(Adjoints& call, const Var& dy) const {
    call.add_grad(0, tempered(dy - exp(call.output(0)) * total_along(dy, options.axis), options));
  }
};

struct SoftmaxSequencesOp
    : Normalization<SoftmaxOps::softmax_sequences, SoftmaxOps::backprop_softmax_sequences, Layout> {
  static constexpr std::string_view name = "softmax_sequences";

  [[nodiscard]] Var tangent(const Tangents& call) const { return times(call, call.tangent(0)); }
  void adjoint(Adjoints& call, const Var& dy) const { call.add_grad(0, times(call, dy)); }

  [[nodiscard]] Var times(const RuleCall& call, const Var& v) const {
    const Var& y = call.output(0);
    return y * (v - repeat_over_sequences(reduce_sum(y * v), options.or_one_sequence(y.shape(0))));
  }
};

struct LogSumExpOp {
  static constexpr std::string_view name = "logsumexp";
  static constexpr auto rule = Rule::by_hand;
  LogSumExpOptions options;
  Saved saved_x;

  Tensor forward(Forward& call, const Tensor& x) {
    Tensor y = SoftmaxOps::logsumexp(x, options);
    saved_x = call.save(x);
    keep_layout_if(call, x.shape().resolve(options.axis) != 0);
    return y;
  }

  void backprop(Backward& call, const Tensor& dy) const {
    SoftmaxOps::backprop_logsumexp(dy, *saved_x, options, call.grad(0));
  }

  [[nodiscard]] Var tangent(const Tangents& call) const {
    const Var terms = softmax(call.input(0), {.axis = options.axis}) * call.tangent(0);
    return sum(terms, options.axis, {.keepdims = options.keepdims});
  }

  void adjoint(Adjoints& call, const Var& dy) const {
    const Var& x = call.input(0);
    const Var factors = reshape(dy, x.shape().with(options.axis, 1));
    call.add_grad(0, softmax(x, {.axis = options.axis}) * factors);
  }
};

}  // namespace

Var softmax(const Var& x, const SoftmaxOptions& options) { return apply(SoftmaxOp{{options}}, x); }

Var log_softmax(const Var& x, const SoftmaxOptions& options) {
  return apply(LogSoftmaxOp{{options}}, x);
}

Var logsumexp(const Var& x, const LogSumExpOptions& options) {
  return apply(LogSumExpOp{options}, x);
}

Var softmax_sequences(const Var& x) { return apply(SoftmaxSequencesOp{{x.layout()}}, x); }

}  // namespace autodiff
