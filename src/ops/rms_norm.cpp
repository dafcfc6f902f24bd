#include "autodiff/ops/math.hpp"
#include "autodiff/ops/norm.hpp"
#include "autodiff/ops/reduce.hpp"
#include "ops/check.hpp"
#include "ops/interval.hpp"

namespace autodiff {

Var rms_norm(const Var& x, const Var& gain, std::optional<double> epsilon) {
  const Check check("rms_norm");
  check.real("x", x.value());
  if (x.rank() == 0) check.fail<ShapeError>("x is a scalar, but needs an axis to normalize");
  if (gain.defined()) check.like("the gain", gain.value(), x.value(), {x.shape(-1)});
  const double added = epsilon.value_or(x.dtype() == DType::f32 ? 0x1p-23 : 0x1p-52);
  require::non_negative(check, "epsilon", added);
  const Var y = x * rsqrt(mean(square(x), -1, {.keepdims = true}) + added);
  return gain.defined() ? y * gain : y;
}

}  // namespace autodiff
