// The checks of every op's rule: forward mode, references and higher derivatives.

#include <numeric>

#include "autodiff/tape/functional.hpp"
#include "autodiff/testing/catch2.hpp"
#include "suite/run.hpp"
#include "support/catch.hpp"

namespace autodiff::test {
namespace {

// A rule need not add in its kernel's order.
constexpr double rule_tolerance = 1e-9;

bool has_real_input(const Sample& sample) {
  return std::ranges::any_of(sample.inputs, differentiable);
}

std::vector<Var> directions_for(Inputs inputs) {
  Draw draw(3);
  std::vector<Var> directions(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!differentiable(inputs[i])) continue;
    directions[i] = draw(inputs[i].shape()).to(inputs[i].dtype()).to(inputs[i].device());
  }
  return directions;
}

/// The outputs as forward mode computes them, which is by each op's reference; or their tangents.
Call forward_mode(const Call& call, bool tangents) {
  return [=](Inputs inputs) {
    const auto [y, dy] = jvp(call.run, inputs, directions_for(inputs));
    return tangents ? dy : y;
  };
}

struct Dot {
  void add(const Tensor& a, const Tensor& b) {
    const Values left = values(a);
    const Values right = values(b);
    for (std::size_t i = 0; i < left.size(); ++i) {
      sum += left[i] * right[i];
      size += std::abs(left[i] * right[i]);
    }
  }

  double sum = 0;
  double size = 0;
};

}  // namespace

TEST_CASE("references agree with their kernels") {
  for_each_sample([](const Sample& sample) {
    const Call by_references = forward_mode(sample.call, false);
    const Result kernels = run(sample);
    check_close(run(by_references, sample.inputs), kernels, rule_tolerance);
    check_close(run(by_references, sample.inputs, {.dtype = DType::f32}), kernels,
                5 * sample.float32_tolerance);

    const auto layouts = [&](const Call& call) {
      Tape tape(Mode::train, Rng(1));
      std::vector<Var> vars = moved(sample.inputs, tested_device());
      for (Var& var : vars) var = var.defined() ? tape.input(var) : var;
      std::vector<std::pair<bool, std::vector<Index>>> found;
      for (const Var& y : call.run(vars)) {
        found.emplace_back(y.layout().lost(),
                           y.layout().defined() ? y.layout().lengths() : std::vector<Index>{-1});
      }
      return found;
    };
    CHECK(layouts(by_references) == layouts(sample.call));
  });
}

TEST_CASE("reverse mode by the rules agrees with backprop") {
  for_each_sample([](const Sample& sample) {
    Result expected;
    for (const auto& [input, gradient] : run(sample).gradients)
      expected.outputs.push_back(gradient);
    for (const DType dtype : {DType::f64, DType::f32}) {
      check_close({run(reverse_by_rules(sample.call), sample.inputs, {.dtype = dtype}).outputs},
                  expected, dtype == DType::f64 ? rule_tolerance : 5 * sample.float32_tolerance);
    }
  });
}

TEST_CASE("<J v, w> = <v, J^T w>") {
  for_each_sample([](const Sample& sample) {
    const Result backward = run(sample);
    const std::vector<Var> directions = directions_for(sample.inputs);
    Dot in_inputs;
    for (const auto& [input, gradient] : backward.gradients) {
      in_inputs.add(directions[input].value(), gradient);
    }
    const Result forward = run(forward_mode(sample.call, true), sample.inputs, {.wanted = 0});
    Dot in_outputs;
    Draw draw(2);
    for (const Tensor& tangent : forward.outputs) in_outputs.add(tangent, draw(tangent.shape()));
    CHECK(std::abs(in_inputs.sum - in_outputs.sum) <=
          rule_tolerance * (1 + in_inputs.size + in_outputs.size));
  });
}

// Along a direction for each scale of each input, as every element's first derivative has passed.
TEST_CASE("higher derivatives agree with finite differences") {
  const bool is_slow = AUTODIFF_ADDRESS_SANITIZER || !tested_device().is_cpu();
  const RuntimeGuard guard;
  for (const auto& [family, samples] : families()) {
    for (const Sample& sample : samples.accepted) {
      Index size = 0;
      for (const Var& input : sample.inputs) size += input.defined() ? input.size() : 0;
      if (!has_real_input(sample) || (is_slow && size > 100)) continue;
      INFO(family << ": " << sample.name);
      const auto function = [&](Tape&, Inputs inputs) { return sample.call.run(inputs); };
      const GradientReport report = check_gradients(
          function, moved(sample.inputs, tested_device()), {},
          {.max_elements = 1, .directions = 1, .order = is_slow ? 2 : samples.order});
      INFO(report);
      CHECK(report.ok());
      CHECK(report.rules_checked);
    }
  }
}

}  // namespace autodiff::test
