#include "autodiff/layers/initializers.hpp"

#include <algorithm>
#include <cmath>

#include "autodiff/core/create.hpp"
#include "core/fail.hpp"

namespace autodiff::init {
namespace {

using Variance = double (*)(Fan);

double inverse(Index fan) { return 1.0 / static_cast<double>(std::max<Index>(fan, 1)); }
double lecun(Fan fan) { return inverse(fan.in); }
double he(Fan fan) { return 2 * inverse(fan.in); }
double glorot(Fan fan) { return 2 * inverse(fan.in + fan.out); }

Initializer scaled_normal(Variance variance) {
  return [=](const Shape& shape, Fan fan, Rng& rng) {
    return normal(0, std::sqrt(variance(fan)))(shape, fan, rng);
  };
}

// Uniform over [-b, b] has variance b^2 / 3.
Initializer scaled_uniform(Variance variance) {
  return [=](const Shape& shape, Fan fan, Rng& rng) {
    const double bound = std::sqrt(3 * variance(fan));
    return uniform(-bound, bound)(shape, fan, rng);
  };
}

}  // namespace

Initializer zeros() { return constant(0); }

Initializer constant(double value) {
  return [=](const Shape& shape, Fan, Rng&) { return full(shape, value, DType::f64); };
}

Initializer uniform(double low, double high) {
  if (!(low <= high)) fail<ValueError>("init::uniform: [{}, {}] is not a range", low, high);
  return [=](const Shape& shape, Fan, Rng& rng) {
    return autodiff::uniform(shape, rng, low, high, DType::f64);
  };
}

Initializer normal(double mean, double deviation) {
  if (!(deviation >= 0)) fail<ValueError>("init::normal: the deviation is {}", deviation);
  return [=](const Shape& shape, Fan, Rng& rng) {
    return autodiff::normal(shape, rng, mean, deviation, DType::f64);
  };
}

Initializer lecun_normal() { return scaled_normal(lecun); }
Initializer lecun_uniform() { return scaled_uniform(lecun); }
Initializer he_normal() { return scaled_normal(he); }
Initializer he_uniform() { return scaled_uniform(he); }
Initializer glorot_normal() { return scaled_normal(glorot); }
Initializer glorot_uniform() { return scaled_uniform(glorot); }

}  // namespace autodiff::init
