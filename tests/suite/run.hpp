#pragma once

// Runs samples forward and backward, for the suite's checks.

#include <map>

#include "autodiff/tape/profile.hpp"
#include "autodiff/tape/tape.hpp"
#include "suite/samples.hpp"

namespace autodiff::test {

/// The one that AUTODIFF_DEVICE names.
Device tested_device();

/// All that the host has; just the current one if the ops run on a device.
inline std::vector<std::string> tested_instruction_sets() {
  return tested_device().is_cpu() ? instruction_sets() : std::vector{instruction_set()};
}

/// All of them by name, or just the one that AUTODIFF_FAMILY names.
const std::map<std::string, Samples>& families();

void for_each_sample(const std::function<void(const Sample&)>& check);

std::vector<Var> moved(std::vector<Var> inputs, Device device);

bool differentiable(const Var& input);

struct RunOptions {
  DType dtype = DType::f64;
  std::uint64_t wanted = ~std::uint64_t{0};  // one bit per input
  double prior_gradient = 0;  // what each input has gathered before the op's backprop
  Mode mode = Mode::train;
  Profile* profile = nullptr;
  Device device = tested_device();

  /// Makes the gradient of each output.
  std::function<Tensor(Draw&, const Shape&)> arriving = [](Draw& draw, const Shape& shape) {
    return draw(shape);
  };
};

struct Result {
  std::vector<Tensor> outputs;
  std::map<std::size_t, Tensor> gradients;
};

Result run(const Call& call, const std::vector<Var>& inputs, const RunOptions& options = {});
Result run(const Sample& sample, const RunOptions& options = {});

inline constexpr double float64_tolerance = 1e-11;

void check_close(const Result& got, const Result& want, double tolerance);

/// The gradients that `run` finds, as outputs that a tape tracks, and so by the ops' rules.
Call reverse_by_rules(const Call& call);

}  // namespace autodiff::test
