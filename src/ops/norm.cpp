#include "autodiff/ops/norm.hpp"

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

}  // namespace

LayerNormResult NormOps::layer_norm(const Tensor& x, const Tensor& gain, const Tensor& bias,
                                    double epsilon) {
  const Check check("layer_norm");
  const Shape statistics = statistics_shape(check, x, gain);
  check.like("the bias", bias, gain);
  if (!(epsilon >= 0)) check.fail<ValueError>("epsilon must not be negative, but is {}", epsilon);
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

struct LayerNormOp {
  static constexpr std::string_view name = "layer_norm";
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
};

}  // namespace

Var layer_norm(const Var& x, const Var& gain, const Var& bias, double epsilon) {
  return apply(LayerNormOp{epsilon}, x, gain, bias);
}

}  // namespace autodiff
