// Everyday first derivatives and forward passes, written as a user would.
// peers/programs.py has the same ones in PyTorch and JAX.

#include "program.hpp"
#include "shared.hpp"

namespace bench {
namespace {

std::unique_ptr<Program> mlp() {
  return mlp_program([](const Var& x, const Var& y, const Var& u, const Var& v, const Var& w) {
    const auto loss = mlp_loss(x, y, [](const Var& z) { return ad::relu(z); });
    return ad::grad(loss)(u + 0, v + 0, w + 0);  // new weights at each call, as in training
  });
}

std::unique_ptr<Program> logistic() {
  const auto run = [](const Var& x, const Var& y, const Var& beta) {
    return ad::grad([&](const Var& b) {
      const Var z = ad::matmul(x, b);
      return ad::sum(y * z - ad::softplus(z)) - 0.5 * ad::sum(b * b);
    })(beta);
  };
  return program(run, data({10000, 50}, 0, 1), data({10000}, 1, 0.5) + 0.5, data({50}, 2, 0.1));
}

std::unique_ptr<Program> mixture() {
  const auto run = [](const Var& x, const Var& mu, const Var& q, const Var& alpha) {
    return ad::grad([&](const Var& means, const Var& factors, const Var& weights) {
      const Var z = ad::matmul(x - means, factors);
      return ad::sum(ad::logsumexp(weights - 0.5 * ad::sum(z * z, -1), {.axis = 0}));
    })(mu, q, alpha);
  };
  return program(run, data({1, 10000, 10}, 0, 1), data({25, 1, 10}, 1, 1),
                 data({25, 10, 10}, 2, 0.5), data({25, 1}, 3, 1));
}

std::unique_ptr<Program> rosenbrock() { return program(ad::grad(valley), data({1000000}, 0, 1)); }

std::unique_ptr<Program> springs() {
  const auto run = [](const Var& start, const Var& diagonal) {
    return ad::grad([&](const Var& x) {
      const Var apart = ad::reshape(x, {500, 1, 3}) - ad::reshape(x, {1, 500, 3});
      return ad::sum(ad::pow(ad::sqrt(ad::sum(apart * apart, -1) + diagonal + 0.01) - 1, 2));
    })(start);
  };
  return program(run, data({500, 3}, 0, 1), ad::eye(500, DType::f64));
}

std::unique_ptr<Program> ode() {
  const auto run = [](const Var& rates, const Var& start) {
    return ad::grad([&](const Var& r) {
      const auto slope = [&](const Var& y) { return r * y * (1 - y) - 0.1 * ad::mean(y); };
      Var y = start;
      for (int step = 0; step < 200; ++step) {
        const Var a = slope(y), b = slope(y + 0.005 * a), c = slope(y + 0.005 * b),
                  d = slope(y + 0.01 * c);
        y = y + (a + 2 * b + 2 * c + d) * (0.01 / 6);
      }
      return ad::sum(y * y);
    })(rates);
  };
  return program(run, data({64}, 0, 0.5) + 1, data({64}, 1, 0.4) + 0.5);
}

std::unique_ptr<Program> attention_by_hand() {
  const auto loss = [](const Var& x) {
    const Var heads = ad::transpose(x, {0, 2, 1, 3});
    const Var weights = ad::softmax(ad::matmul(heads, ad::transpose(x, {0, 2, 3, 1})) * 0.17);
    return ad::sum(ad::tanh(ad::transpose(ad::matmul(weights, heads), {0, 2, 1, 3})));
  };
  return program(ad::grad(loss), real({16, 128, 8, 32}, 0, 1));
}

std::unique_ptr<Program> norm_by_hand() {
  const auto loss = [](const Var& x, const Var& g) {
    const Var centred = x - ad::mean(x, {0, 2, 3}, {.keepdims = true});
    const Var spread = ad::mean(centred * centred, {0, 2, 3}, {.keepdims = true});
    return ad::sum(ad::tanh(g * centred / ad::sqrt(spread + 1e-5)));
  };
  return program(ad::grad(loss), real({32, 64, 28, 28}, 0, 1), real({1, 64, 1, 1}, 1, 1));
}

std::unique_ptr<Program> wide(Index rows, bool train) {
  const Tensor input = real({rows, 768}, 0, 1), a = real({3072, 768}, 1, 0.03),
               b = real({768, 3072}, 2, 0.03);
  const auto block = [](const Var& x, const Var& u, const Var& v) {
    return ad::affine(ad::gelu(ad::affine(x, u)), v);
  };
  const auto loss = [block](const Var& x, const Var& u, const Var& v) {
    return ad::sum(ad::tanh(block(x, u, v)));
  };
  return train ? program(ad::grad(loss), input, a, b) : program(block, input, a, b);
}

}  // namespace

std::vector<NamedProgram> array_programs() {
  return {
      {"mlp", mlp},
      {"logistic", logistic},
      {"mixture", mixture},
      {"rosenbrock", rosenbrock},
      {"springs", springs},
      {"ode", ode},
      {"attention_by_hand", attention_by_hand},
      {"norm_by_hand", norm_by_hand},
      {"wide_train", [] { return wide(512, true); }},
      {"wide_16_rows", [] { return wide(16, false); }},
      {"wide_1_row", [] { return wide(1, false); }},
  };
}

}  // namespace bench
