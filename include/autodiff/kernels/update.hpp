#pragma once

// What the ops of ops/update.hpp share with their kernels.

namespace autodiff {

/// The constants of `Ops::adam`.
struct AdamUpdateOptions {
  double rate = 1e-3;     ///< The learning rate, with any bias correction already in it.
  double beta1 = 0.9;     ///< The decay of m.
  double beta2 = 0.999;   ///< The decay of v.
  double epsilon = 1e-8;  ///< Added to the divisor.
  double mod_rate = 1;    ///< Multiplies sqrt(v), as in Thinc.
};

}  // namespace autodiff
