// libtorch's cost per small op, forward and backward: a chain of 1,000 tanh(x * w + b) on 16
// floats.
#include <torch/torch.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

int main() {
  constexpr int links = 1000;
  constexpr int ops_per_link = 3;
  torch::set_num_threads(1);
  const auto w = torch::randn({16}, torch::requires_grad());
  const auto b = torch::randn({16}, torch::requires_grad());
  double best = 1e30;
  for (int run = 0; run < 50; ++run) {
    const auto start = std::chrono::steady_clock::now();
    {
      auto x = torch::ones({16});
      for (int i = 0; i < links; ++i) x = torch::tanh(x * w + b);
      x.sum().backward();
    }
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    best = std::min(best, time.count() / (links * ops_per_link));
  }
  std::printf("{\"peer\": \"libtorch\", \"ns_per_op\": %.0f}\n", best);
}
