#pragma once

#include <functional>

#include "autodiff/core/random.hpp"
#include "autodiff/core/tensor.hpp"

namespace autodiff {

/// How many inputs feed each output of a weight, and how many outputs each input feeds.
struct Fan {
  Index in = 1;
  Index out = 1;
};

/// Makes a parameter's first value, on the host. The caller converts its type.
using Initializer = std::function<Tensor(const Shape& shape, Fan fan, Rng& rng)>;

namespace init {

Initializer zeros();
Initializer constant(double value);
Initializer uniform(double low, double high);
Initializer normal(double mean, double deviation);

/// Mean 0, with variance 1 / in (LeCun), 2 / in (He) or 2 / (in + out) (Glorot).
Initializer lecun_normal();
Initializer lecun_uniform();
Initializer he_normal();
Initializer he_uniform();
Initializer glorot_normal();
Initializer glorot_uniform();

}  // namespace init
}  // namespace autodiff
