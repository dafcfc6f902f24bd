// Fits a damped oscillation to noisy samples, with parameters, ops and an optimizer but no layers.

#include <autodiff/autodiff.hpp>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <vector>

namespace ad = autodiff;

namespace {

/// amplitude * exp(-decay * t) * cos(frequency * t) + offset.
struct Oscillation {
  ad::Parameter amplitude{ad::scalar(1.0), "amplitude"};
  ad::Parameter decay{ad::scalar(1.0), "decay"};
  ad::Parameter frequency{ad::scalar(2.0), "frequency"};
  ad::Parameter offset{ad::scalar(0.0), "offset"};

  [[nodiscard]] std::vector<ad::Parameter> parameters() const {
    return {amplitude, decay, frequency, offset};
  }

  ad::Var operator()(ad::Tape& tape, const ad::Tensor& t) const {
    const ad::Var envelope = tape.parameter(amplitude) * ad::exp(-tape.parameter(decay) * t);
    return envelope * ad::cos(tape.parameter(frequency) * t) + tape.parameter(offset);
  }
};

void fit(const Oscillation& curve, const ad::Tensor& t, const ad::Tensor& y) {
  constexpr ad::Index steps = 600;
  ad::Adam adam(curve.parameters(), {.rate = ad::schedule::cosine(0.05, 10, steps)});
  while (adam.steps() < steps) {
    ad::Tape tape;
    tape.backward(ad::mse(curve(tape, t), y));
    adam.step();
  }
}

bool is_near(const ad::Parameter& parameter, double truth) {
  std::cout << parameter.name() << ' ' << parameter.value() << ", truly " << truth << '\n';
  return std::abs(parameter.value().item() - truth) < 0.03;
}

}  // namespace

int main() {
  ad::Rng rng(1);
  const ad::Tensor t = ad::linspace(0, 6, 400, ad::DType::f64);
  std::vector<double> samples;
  for (const double time : t.values<double>()) {
    samples.push_back(2.5 * std::exp(-0.4 * time) * std::cos(3 * time) + 0.7 + rng.normal(0, 0.05));
  }

  const Oscillation fitted;
  fit(fitted, t, ad::tensor(samples));

  const char* path = "curve_fit.safetensors";
  ad::save(fitted.parameters(), path);
  const Oscillation loaded;
  ad::load(loaded.parameters(), path);
  std::remove(path);

  const bool found = is_near(loaded.amplitude, 2.5) && is_near(loaded.decay, 0.4) &&
                     is_near(loaded.frequency, 3) && is_near(loaded.offset, 0.7);
  return found ? 0 : 1;
}
