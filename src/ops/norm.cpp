#include "autodiff/ops/norm.hpp"

#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "autodiff/ops/reduce.hpp"
#include "autodiff/tape/op.hpp"
#include "kernels/norm.hpp"
#include "ops/check.hpp"

namespace autodiff {
namespace {

Shape statistics_shape(const Check& check, const Tensor& x, const Tensor& gain) {
  check.real("x", x);
  if (x.rank() == 0) check.fail<ShapeError>("x is a scalar, which has no axis to normalize");
  check.like("the gain", gain, x, {x.shape(-1)});
  return {x.shape().with(-1, 1).size(), 2};
}

Shape check_forward(const Tensor& x, const Tensor& gain, const Tensor& bias, double epsilon) {
  const Check check("layer_norm");
  const Shape statistics = statistics_shape(check, x, gain);
  check.like("the bias", bias, gain);
  if (!(epsilon >= 0)) check.fail<ValueError>("epsilon must not be negative, but is {}", epsilon);
  return statistics;
}

}  // namespace

LayerNormResult NormOps::layer_norm(const Tensor& x, const Tensor& gain, const Tensor& bias,
                                    double epsilon) {
  const Shape statistics = check_forward(x, gain, bias, epsilon);
  LayerNormResult result{empty_like(x), empty_like(x, statistics)};
  kernels<NormKernels>(x.device()).layer_norm(x, gain, bias, epsilon, result);
  return result;
}

void NormOps::backprop_layer_norm(const Tensor& dy, const Tensor& x, const Tensor& gain,
                                  const Tensor& statistics, Into dx, Into dgain, Into dbias) {
  const Check check("backprop_layer_norm");
  check.like("the statistics", statistics, x, statistics_shape(check, x, gain));
  check.like("dy", dy, x);
  dx = check.prepare("dx", dx, x);
  dgain = check.prepare("dgain", dgain, gain);
  dbias = check.prepare("dbias", dbias, gain);
  kernels<NormKernels>(x.device()).backprop_layer_norm(dy, x, gain, statistics, dx, dgain, dbias);
}

namespace {

Var row_means(const Var& x) { return mean(x, -1, {.keepdims = true}); }

/// Gives r = 1 / sqrt(variance + epsilon) for each row, after n = r (x - mean). Their derivatives
/// are made of those two alone, so every order is as stable as the kernel.
struct StandardizeOp {
  static constexpr std::string_view name = "layer_norm";
  static constexpr auto rule = Rule::by_hand;
  double epsilon;

  std::vector<Tensor> forward(Forward& call, const Tensor& x) const {
    const Shape row{x.shape(-1)};
    const auto [n, statistics] = NormOps::layer_norm(x, ones(row, x.dtype(), x.device()),
                                                     zeros(row, x.dtype(), x.device()), epsilon);
    call.set_layout(call.layout());
    const Tensor r = RearrangeOps::slice(statistics, {.axis = 1, .start = 1});
    return {n, r.reshape(x.shape().with(-1, 1))};
  }

  static std::vector<Var> tangent(const Tangents& call) {
    const Var& n = call.output(0);
    const Var& r = call.output(1);
    const Var dx = call.tangent(0);
    const Var spread = row_means(n * dx);
    return {(dx - row_means(dx) - n * spread) * r, -r * (r * spread)};
  }

  static void adjoint(Adjoints& call, std::span<const Var> dy) {
    const Var& n = call.output(0);
    const Var& r = call.output(1);
    if (n.shape(-1) == 0) return;
    const Var dn = dy[0].defined() ? dy[0] : Var(zeros_like(n.value()));
    Var spread = row_means(n * dn);
    if (dy[1].defined()) spread += dy[1] * r / n.shape(-1);
    call.add_grad(0, (dn - row_means(dn) - n * spread) * r);
  }
};

struct LayerNormOp {
  static constexpr std::string_view name = "layer_norm";
  static constexpr auto rule = Rule::reference;
  double epsilon;
  Saved saved_x;
  Saved saved_gain;
  Saved statistics;

  Tensor forward(Forward& call, const Tensor& x, const Tensor& gain, const Tensor& bias) {
    const LayerNormResult result = NormOps::layer_norm(x, gain, bias, epsilon);
    saved_x = call.save(x);
    saved_gain = call.save(gain);
    statistics = call.save(result.statistics);
    call.keep_layout();
    return result.y;
  }

  void backprop(Backward& call, const Tensor& dy) const {
    NormOps::backprop_layer_norm(dy, *saved_x, *saved_gain, *statistics, call.grad(0), call.grad(1),
                                 call.grad(2));
  }

  [[nodiscard]] Var reference(const Var& x, const Var& gain, const Var& bias) const {
    check_forward(x.value(), gain.value(), bias.value(), epsilon);
    return apply(StandardizeOp{epsilon}, x)[0] * gain.with_layout({}) + bias.with_layout({});
  }
};

}  // namespace

Var layer_norm(const Var& x, const Var& gain, const Var& bias, double epsilon) {
  return apply(LayerNormOp{epsilon}, x, gain, bias);
}

}  // namespace autodiff
