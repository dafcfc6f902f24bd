// A network learns the motion of a damped spring from its differential equation, with no data:
//   u'' + 2 u' + 26 u = 0 for t from 0 to 1, with u(0) = 1 and u'(0) = -1.
// It must come within 0.0001 of the exact solution, exp(-t) cos(5 t).

#include <autodiff/autodiff.hpp>
#include <iostream>

namespace ad = autodiff;

namespace {

/// Each row of u depends on that row of t alone, so the gradient of their sum holds every du/dt.
auto rate_of(const auto& u) {
  return ad::grad([u](const ad::Var& t) { return ad::sum(u(t)); });
}

ad::Tensor times(ad::Index count) {
  return ad::linspace(0, 1, count, ad::DType::f64).reshape({count, 1});
}

}  // namespace

int main() {
  const ad::Model network = ad::chain(ad::Linear({.out = 16, .in = 1}),
                                      ad::Activation("Tanh", ad::tanh), ad::Linear({.out = 1}));
  network.initialize({.dtype = ad::DType::f64});

  // This form meets the two conditions at t = 0, whatever the network gives.
  const auto u = [&](const ad::Var& t) { return 1 - t + t * t * network(4 * t - 2); };

  const auto loss = [&](ad::Tape& tape) {
    const ad::Var t = tape.input(times(32));
    const ad::Var residual = rate_of(rate_of(u))(t) + 2 * rate_of(u)(t) + 26 * u(t);
    return ad::mean(residual * residual);
  };
  ad::LBFGS lbfgs(network.parameters(), {.max_iterations = 300, .history = 30});
  std::cout << "mean squared residual: " << lbfgs.minimize(loss).loss << '\n';

  ad::Tape tape(ad::Mode::infer);
  const ad::Var t = tape.input(times(201));
  const double error = ad::max(ad::abs(u(t) - ad::exp(-t) * ad::cos(5 * t))).item();
  std::cout << "largest error: " << error << '\n';
  return error < 1e-4 ? 0 : 1;
}
