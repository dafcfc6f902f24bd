#include "autodiff/ops/update.hpp"

#include "kernels/update.hpp"
#include "ops/interval.hpp"

namespace autodiff {

void UpdateOps::adam(Tensor& weights, const Tensor& gradient, Tensor& m, Tensor& v,
                     const AdamUpdateOptions& options) {
  const Check check("adam");
  check.real("the weights", weights);
  check.like("the gradient", gradient, weights);
  check.like("m", m, weights);
  check.like("v", v, weights);
  require::non_negative(check, "rate", options.rate);
  require::below_one(check, "beta1", options.beta1);
  require::below_one(check, "beta2", options.beta2);
  require::positive(check, "epsilon", options.epsilon);
  require::non_negative(check, "mod_rate", options.mod_rate);
  kernels<UpdateKernels>(weights.device()).adam(weights, gradient, m, v, options);
}

void UpdateOps::update_averages(Tensor& average, const Tensor& weights, Index t, double max_decay) {
  const Check check("update_averages");
  check.real("the weights", weights);
  check.like("the average", average, weights);
  check.at_least("t", t, 0);
  require::up_to_one(check, "max_decay", max_decay);
  kernels<UpdateKernels>(weights.device())
      .blend(average, weights, 1 - average_decay(t, max_decay), dither_at(t));
}

double UpdateOps::clip_gradient(Tensor& gradient, double threshold) {
  const Check check("clip_gradient");
  check.real("the gradient", gradient);
  require::non_negative(check, "threshold", threshold);
  const auto& backend = kernels<UpdateKernels>(gradient.device());
  UpdateJob job;
  job.gradient.sum = gradient;
  GradientNorm norm;
  backend.measure({&job, 1}, {&norm, 1});
  if (!norm.is_finite()) check.fail<NonFiniteError>("the gradient holds NaN or infinity");
  const double scale = norm.clip_scale(threshold);
  if (scale != 1) backend.scale_and_perturb(gradient, scale, 0, Rng());
  return norm.value();
}

void UpdateOps::add_gradient_noise(Tensor& gradient, double level, Index t, Rng& rng) {
  const Check check("add_gradient_noise");
  check.real("the gradient", gradient);
  require::non_negative(check, "level", level);
  check.at_least("t", t, 0);
  const Rng stream = rng.split();
  const double deviation = noise_deviation(level, t);
  if (deviation == 0) return;
  kernels<UpdateKernels>(gradient.device()).scale_and_perturb(gradient, 1, deviation, stream);
}

}  // namespace autodiff
