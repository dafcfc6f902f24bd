// Hamiltonian Monte Carlo: draws from a distribution, given only its log-density. Many chains run
// side by side, one in each row, and their whole step is compiled.

#include <autodiff/autodiff.hpp>
#include <cmath>
#include <iostream>

namespace ad = autodiff;

namespace {

constexpr ad::Index chains = 200;

/// A banana: a is standard normal, and b is normal around a^2 / 2, with deviation 1/2.
ad::Var log_density(const ad::Var& points) {
  const auto columns = ad::split(points, 2, 1);
  const ad::Var& a = columns[0];
  const ad::Var& b = columns[1];
  return -0.5 * a * a - 2 * ad::pow(b - 0.5 * a * a, 2);
}

ad::Var energy(const ad::Var& position, const ad::Var& momentum) {
  return 0.5 * ad::sum(momentum * momentum, 1, {.keepdims = true}) - log_density(position);
}

ad::Var next_draw(const ad::Var& start, ad::Rng& rng) {
  const auto force = ad::grad([](const ad::Var& x) { return ad::sum(log_density(x)); });
  const ad::Tensor kick = ad::normal(start.shape(), rng, start.dtype());
  const ad::Tensor dt = ad::uniform({chains, 1}, rng, 0.1, 0.25, start.dtype());

  // Ten leapfrog steps.
  ad::Var position = start;
  ad::Var momentum = kick + dt / 2 * force(position);
  for (int left = 9; left >= 0; --left) {
    position = position + dt * momentum;
    momentum = momentum + (left > 0 ? dt : dt / 2) * force(position);
  }

  // Metropolis's test makes up for their error.
  const ad::Var chance = ad::exp(energy(start, kick) - energy(position, momentum));
  const ad::Tensor luck = ad::uniform({chains, 1}, rng, start.dtype());
  return ad::where(luck < chance, position, start);
}

}  // namespace

int main() {
  ad::Rng rng(1);
  const auto next = ad::compile([&](const ad::Var& start) { return next_draw(start, rng); });
  ad::Tensor points = ad::zeros({chains, 2}, ad::DType::f64);
  std::vector<ad::Tensor> draws;
  for (int step = 0; step < 120; ++step) {
    points = next(points);
    if (step >= 20) draws.push_back(points);
  }

  const ad::Var all = ad::concat(draws);
  const ad::Var mean = ad::mean(all, 0);
  const ad::Var variance = ad::mean(ad::pow(all - mean, 2), 0);
  std::cout << "mean " << mean << ", exactly 0 and 0.5\n"
            << "variance " << variance << ", exactly 1 and 0.75\n";
  const ad::Var errors = ad::concat({mean, variance}) - ad::tensor({0.0, 0.5, 1.0, 0.75});
  return ad::max(ad::abs(errors)).item() < 0.06 ? 0 : 1;
}
