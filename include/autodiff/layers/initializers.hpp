#pragma once

// The first values of parameters.

#include <functional>

#include "autodiff/core/random.hpp"
#include "autodiff/core/tensor.hpp"

namespace autodiff {

/// How many inputs feed each output of a weight, and how many outputs each input feeds.
struct Fan {
  Index in = 1;   ///< Inputs for each output.
  Index out = 1;  ///< Outputs for each input.
};

/// Makes a parameter's first value, on the host. The caller converts its type.
using Initializer = std::function<Tensor(const Shape& shape, Fan fan, Rng& rng)>;

/// The usual initializers, for a layer's `init` option.
namespace init {

/// Every element is 0 (`zeros`) or `value` (`constant`).
Initializer zeros();
Initializer constant(double value);
/// Draws from [low, high) (`uniform`) or from a `normal` distribution, whatever the fan.
Initializer uniform(double low, double high);
Initializer normal(double mean, double deviation);

/// `lecun_normal` and `lecun_uniform` have mean 0 and variance 1 / in.
Initializer lecun_normal();
Initializer lecun_uniform();
/// `he_normal` and `he_uniform` have mean 0 and variance 2 / in.
Initializer he_normal();
Initializer he_uniform();
/// `glorot_normal` and `glorot_uniform` have mean 0 and variance 2 / (in + out).
Initializer glorot_normal();
Initializer glorot_uniform();

}  // namespace init
}  // namespace autodiff
