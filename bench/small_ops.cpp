// The cost of a small op, forward and backward: peers/small_ops.cpp, on our tape.

#include <fmt/core.h>

#include <algorithm>

#include "autodiff/autodiff.hpp"
#include "timing.hpp"

namespace ad = autodiff;

int main() {
  constexpr int links = 1000;
  constexpr int ops_per_link = 3;
  ad::set_threads(1);
  ad::Rng rng;
  const ad::Parameter weight(ad::normal({16}, rng));
  const ad::Parameter bias(ad::normal({16}, rng));
  const auto run_chain = [&] {
    ad::Tape tape(ad::Mode::train);
    const ad::Var w = tape.parameter(weight);
    const ad::Var b = tape.parameter(bias);
    ad::Var x = tape.input(ad::ones({16}));
    for (int i = 0; i < links; ++i) x = tanh(x * w + b);
    tape.backward(sum(x));
  };
  double best = 1e30;
  for (int run = 0; run < 50; ++run) best = std::min(best, bench::seconds_of(run_chain));
  fmt::print("{{\"ns_per_op\": {:.1f}}}\n", 1e9 * best / (links * ops_per_link));
}
