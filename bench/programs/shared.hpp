#pragma once

// What array programs and derivative programs both use.

#include "program.hpp"

namespace bench {

// Rosenbrock's function.
inline Var valley(const Var& x) {
  const Var a = ad::slice(x, {.stop = -1});
  return ad::sum(100 * ad::pow(ad::slice(x, {.start = 1}) - a * a, 2) + ad::pow(1 - a, 2));
}

// The loss of a network of three layers, as a function of their weights.
inline auto mlp_loss(const Var& x, const Var& y, Var (*act)(const Var&)) {
  return [x, y, act](const Var& u, const Var& v, const Var& w) {
    return ad::mse(ad::affine(act(ad::affine(act(ad::affine(x, u)), v)), w), y);
  };
}

// Calls the function on that network's inputs, targets and weights.
template <class Function>
std::unique_ptr<Program> mlp_program(const Function& function) {
  return program(function, real({128, 784}, 0, 1), real({128, 10}, 1, 1), real({512, 784}, 2, 0.05),
                 real({512, 512}, 3, 0.05), real({10, 512}, 4, 0.05));
}

}  // namespace bench
