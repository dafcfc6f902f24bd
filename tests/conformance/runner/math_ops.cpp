// Mathematical functions, and the losses and the normalization that are made of them.

#include "autodiff/ops/loss.hpp"
#include "autodiff/ops/math.hpp"
#include "autodiff/ops/norm.hpp"
#include "ops.hpp"

namespace autodiff::conformance {
namespace {

Implementation of_x(const char* op, Var (*function)(const Var&)) {
  return {op, [=](Run& r) { r.out(function(r.in("X"))); }};
}

Implementation of_pair(const char* op, Var (*function)(const Operand&, const Operand&)) {
  return {op, [=](Run& r) { r.out(function(r.in("A"), r.in("B"))); }};
}

template <class Options>
void run_loss(Run& r, Var (*loss)(const Var&, const Var&, const Options&), Options options = {}) {
  options.reduction = reduction(r);
  r.out(loss(r.in("A"), r.in("B"), options));
}

}  // namespace

Implementations math_ops() {
  return {
      of_x("acos", acos),
      of_x("acosh", acosh),
      of_x("asin", asin),
      of_x("asinh", asinh),
      of_x("atan", atan),
      of_x("atanh", atanh),
      of_x("ceil", ceil),
      of_x("cosh", cosh),
      of_x("digamma", digamma),
      of_x("erfc", erfc),
      of_x("expm1", expm1),
      of_x("floor", floor),
      of_x("lgamma", lgamma),
      of_x("log10", log10),
      of_x("log1p", log1p),
      of_x("log2", log2),
      of_x("log_sigmoid", log_sigmoid),
      of_x("round", round),
      of_x("rsqrt", rsqrt),
      of_x("sign", sign),
      of_x("sinh", sinh),
      of_x("square", [](const Var& x) { return square(x); }),
      of_x("tan", tan),
      of_x("trunc", trunc),
      {"polygamma",
       [](Run& r) { r.out(polygamma(static_cast<int>(r.integer("order")), r.in("X"))); }},
      {"leaky_relu", [](Run& r) { r.out(leaky_relu(r.in("X"), r.number("negative_slope"))); }},
      {"elu", [](Run& r) { r.out(elu(r.in("X"), r.number("alpha"))); }},

      of_pair("atan2", atan2),
      of_pair("floor_divide", floor_divide),
      of_pair("hypot", hypot),
      of_pair("logaddexp", logaddexp),
      of_pair("remainder", remainder),
      of_pair("tensor_pow", pow),

      {"l1_loss", [](Run& r) { run_loss(r, l1_loss); }},
      {"huber_loss", [](Run& r) { run_loss(r, huber_loss, {.delta = r.number("delta")}); }},
      {"smooth_l1_loss", [](Run& r) { run_loss(r, smooth_l1_loss, {.beta = r.number("beta")}); }},
      {"kl_div", [](Run& r) { run_loss(r, kl_div, {.log_target = r.flag("log_target")}); }},
      {"soft_cross_entropy",
       [](Run& r) {
         run_loss(r, soft_cross_entropy, {.label_smoothing = r.number("label_smoothing")});
       }},
      {"rms_norm", [](Run& r) { r.out(rms_norm(r.in("X"), r.in("gain"), r.number("eps"))); }},
  };
}

}  // namespace autodiff::conformance
