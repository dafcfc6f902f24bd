// Programs from other fields, written as a user would, and before the compiler was tuned.
// peers/field_programs.py has the same ones in PyTorch and JAX.

#include <cstdint>
#include <numbers>

#include "program.hpp"

namespace bench {
namespace {

// An inverse problem: the misfit after 20 steps of the heat equation on a plate whose edges stay
// cold, and its gradient in the first temperatures and in the diffusivities.
std::unique_ptr<Program> heat() {
  const auto run = [](const Var& observed, const Var& start, const Var& diffusivity) {
    return ad::grad([&](const Var& first, const Var& k) {
      Var u = first;
      for (int step = 0; step < 20; ++step) {
        const Var padded = ad::pad(u, {{1, 1}});
        const Var rows = ad::slice(padded, {.axis = 0, .start = 1, .stop = -1});
        const Var columns = ad::slice(padded, {.axis = 1, .start = 1, .stop = -1});
        const Var around = ad::slice(columns, {.axis = 0, .stop = -2}) +
                           ad::slice(columns, {.axis = 0, .start = 2}) +
                           ad::slice(rows, {.axis = 1, .stop = -2}) +
                           ad::slice(rows, {.axis = 1, .start = 2});
        u = u + k * (around - 4 * u);
      }
      return ad::sum(ad::pow(u - observed, 2));
    })(start, diffusivity);
  };
  return program(run, data({256, 256}, 0, 0.1), data({256, 256}, 1, 1),
                 data({256, 256}, 2, 0.05) + 0.15);
}

// How the prices of a million call options change with the spot, the volatility and the time left.
std::unique_ptr<Program> black_scholes() {
  const auto run = [](const Var& strike, const Var& spot, const Var& volatility, const Var& years) {
    return ad::grad([&](const Var& s, const Var& sigma, const Var& t) {
      const auto cdf = [](const Var& x) { return 0.5 * (1 + ad::erf(x / std::numbers::sqrt2)); };
      const double rate = 0.03;
      const Var spread = sigma * ad::sqrt(t);
      const Var d1 = (ad::log(s / strike) + (rate + 0.5 * sigma * sigma) * t) / spread;
      return ad::sum(s * cdf(d1) - strike * ad::exp(-rate * t) * cdf(d1 - spread));
    })(spot, volatility, years);
  };
  return program(run, data({1000000}, 0, 20) + 100, data({1000000}, 1, 30) + 100,
                 data({1000000}, 2, 0.15) + 0.3, data({1000000}, 3, 0.9) + 1);
}

// The cost of transport between two clouds of points, after 20 of Sinkhorn's iterations in log
// space, and its gradient in the first cloud.
std::unique_ptr<Program> sinkhorn() {
  const auto run = [](const Var& source, const Var& target) {
    return ad::grad([&](const Var& x) {
      const Var cost = ad::sum(ad::pow(ad::unsqueeze(x, 1) - ad::unsqueeze(target, 0), 2), -1);
      const Var kernel = -cost / 0.1;
      Var f = ad::zeros({300, 1}), g = ad::zeros({1, 200});
      for (int step = 0; step < 20; ++step) {
        f = -std::log(300.0) - ad::logsumexp(kernel + g, 1, {.keepdims = true});
        g = -std::log(200.0) - ad::logsumexp(kernel + f, 0, {.keepdims = true});
      }
      return ad::sum(ad::exp(kernel + f + g) * cost);
    })(source);
  };
  return program(run, real({300, 2}, 0, 1), real({200, 2}, 1, 0.8));
}

// The weights' gradient through 50 steps of a gated recurrent cell, on a batch of 32.
std::unique_ptr<Program> gru_by_hand() {
  const auto run = [](const Var& inputs, const Var& start, const Var& from_input,
                      const Var& from_state, const Var& bias) {
    return ad::grad([&](const Var& w, const Var& u, const Var& b) {
      Var h = start;
      for (const Var& x : ad::unstack(inputs)) {
        const std::vector<Var> seen = ad::split(ad::matmul(x, w) + b, 3, 1);
        const std::vector<Var> held = ad::split(ad::matmul(h, u), 3, 1);
        const Var reset = ad::sigmoid(seen[0] + held[0]);
        const Var update = ad::sigmoid(seen[1] + held[1]);
        h = (1 - update) * ad::tanh(seen[2] + reset * held[2]) + update * h;
      }
      return ad::sum(h * h);
    })(from_input, from_state, bias);
  };
  return program(run, real({50, 32, 24}, 0, 1), real({32, 64}, 1, 0.5), real({24, 192}, 2, 0.2),
                 real({64, 192}, 3, 0.15), real({192}, 4, 0.1));
}

// What a sampler asks for: the log-density of a regression with an intercept for each of 85 groups,
// on 919 observations, and its gradient.
std::unique_ptr<Program> hierarchical() {
  const auto run = [](const Var& group, const Var& x, const Var& y, const auto&... parameters) {
    return ad::value_and_grad([&](const Var& z, const Var& beta, const Var& mu, const Var& log_tau,
                                  const Var& log_sigma) {
      const Var tau = ad::exp(log_tau), sigma = ad::exp(log_sigma);
      const Var intercepts = mu + tau * z;
      const Var error = (y - intercepts[group] - ad::matmul(x, beta)) / sigma;
      const Var normal_priors = -0.5 * (ad::sum(z * z) + (ad::sum(beta * beta) + mu * mu) / 25);
      const Var scale_priors = log_tau - ad::log1p(tau * tau) + log_sigma - sigma;
      return normal_priors + scale_priors - 0.5 * ad::sum(error * error) - 919 * log_sigma;
    })(parameters...);
  };
  std::vector<std::int64_t> groups(919);
  for (Index i = 0; i < std::ssize(groups); ++i) groups[i] = i * i / 7 % 85;
  return program(run, ad::tensor(groups), data({919, 3}, 0, 1), data({919}, 1, 2), data({85}, 2, 1),
                 data({3}, 3, 0.5), data({}, 4, 1), data({}, 5, 0.5), data({}, 6, 0.5));
}

// Denoising: an image's distance from a noisy one plus its total variation, and the gradient.
std::unique_ptr<Program> total_variation() {
  const auto run = [](const Var& noisy, const Var& image) {
    return ad::value_and_grad([&](const Var& u) {
      const Var down = ad::slice(ad::diff(u, 1, 0), {.axis = 1, .stop = -1});
      const Var across = ad::slice(ad::diff(u, 1, 1), {.axis = 0, .stop = -1});
      const Var edges = ad::sqrt(ad::sum(down * down + across * across, -1) + 1e-4);
      return 0.5 * ad::sum(ad::pow(u - noisy, 2)) + 0.1 * ad::sum(edges);
    })(image);
  };
  return program(run, real({512, 512, 3}, 0, 0.5) + 0.5, real({512, 512, 3}, 1, 0.4) + 0.5);
}

}  // namespace

std::vector<NamedProgram> field_programs() {
  return {
      {"heat", heat},
      {"black_scholes", black_scholes},
      {"sinkhorn", sinkhorn},
      {"gru_by_hand", gru_by_hand},
      {"hierarchical", hierarchical},
      {"total_variation", total_variation},
  };
}

}  // namespace bench
