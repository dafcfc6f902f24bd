// One set of checks for every op. AUTODIFF_FAMILY=window in the environment runs one family alone,
// and AUTODIFF_DEVICE=simulated or cuda runs the ops there. AUTODIFF_CUDNN=1 turns cuDNN on.

#include <cstdlib>
#include <set>

#include "autodiff/core/cuda.hpp"
#include "autodiff/tape/op.hpp"
#include "autodiff/tape/profile.hpp"
#include "autodiff/testing/catch2.hpp"
#include "core/sanitizers.hpp"
#include "suite/run.hpp"
#include "support/catch.hpp"

namespace autodiff::test {
namespace {

std::set<std::string> listed_ops() {
  std::set<std::string> names;
  for (const auto* op = detail::ListedOp::first; op != nullptr; op = op->next) {
    names.emplace(op->name);
  }
  return names;
}

}  // namespace

TEST_CASE("every op has samples") {
  if (std::getenv("AUTODIFF_FAMILY") != nullptr || !tested_device().is_cpu()) return;
  Profile profile;
  for_each_sample([&](const Sample& sample) {
    run(sample, {.profile = &profile});
    run(reverse_by_rules(sample.call), sample.inputs, {.profile = &profile});
  });
  std::set<std::string> missing = listed_ops();
  REQUIRE(missing.contains("seq2col"));
  for (const auto& row : profile.rows()) missing.erase(row.op);
  CAPTURE(missing);
  CHECK(missing.empty());
}

TEST_CASE("gradients agree with finite differences") {
  // On a device each evaluation is slow, and the next test holds every element to the host's.
  GradientCheckOptions options;
  if (!tested_device().is_cpu()) options = {.max_elements = 8, .directions = 3};
  // More evaluations of one shape would touch no other memory.
  if (AUTODIFF_ADDRESS_SANITIZER) options = {.max_elements = 1, .directions = 1};
  for_each_sample([&](const Sample& sample) {
    if (std::none_of(sample.inputs.begin(), sample.inputs.end(), differentiable)) return;
    const auto function = [&](Tape&, Inputs inputs) { return sample.call.run(inputs); };
    const GradientReport report =
        check_gradients(function, moved(sample.inputs, tested_device()), {}, options);
    INFO(report);
    CHECK(report.ok());
  });
}

TEST_CASE("both types agree, on every instruction set or device, with the plainest float64") {
  for_each_sample([](const Sample& sample) {
    set_instruction_set(instruction_sets().back());
    const Result reference = run(sample, {.device = Device::cpu()});
    for (const std::string& set : tested_instruction_sets()) {
      INFO(set);
      set_instruction_set(set);
      check_close(run(sample), reference, float64_tolerance);
      check_close(run(sample, {.dtype = DType::f32}), reference, sample.float32_tolerance);
    }
  });
}

TEST_CASE("fast paths agree with their plain compositions") {
  for_each_sample([](const Sample& sample) {
    if (sample.plain) check_close(run(sample), run(sample.plain, sample.inputs), float64_tolerance);
  });
}

TEST_CASE("backprop adds to a gradient that is there already") {
  for_each_sample([](const Sample& sample) {
    Result expected = run(sample);
    for (auto& [input, gradient] : expected.gradients) {
      for (double& value : gradient.write<double>()) value += 3;
    }
    check_close(run(sample, {.prior_gradient = 3}), expected, float64_tolerance);
  });
}

TEST_CASE("any subset of the gradients can be wanted") {
  for_each_sample([](const Sample& sample) {
    const Result all = run(sample);
    const std::size_t count = std::min<std::size_t>(sample.inputs.size(), 63);
    std::vector<std::uint64_t> subsets;
    if (count <= 4) {
      for (std::uint64_t bits = 0; bits < (1U << count); ++bits) subsets.push_back(bits);
    } else {  // too many to try all: each one alone, and all but each one
      for (std::size_t i = 0; i < count; ++i) subsets.push_back(std::uint64_t{1} << i);
      for (std::size_t i = 0; i < count; ++i) subsets.push_back(~subsets[i]);
    }
    for (const std::uint64_t wanted : subsets) {
      INFO("wanted " << wanted);
      check_close(run(sample, {.wanted = wanted}), all, float64_tolerance);
    }
  });
}

TEST_CASE("inference gives the values that recording gives") {
  for_each_sample([](const Sample& sample) {
    check_close(run(sample, {.mode = Mode::infer}), run(sample, {.mode = Mode::evaluate}),
                float64_tolerance);
  });
}

TEST_CASE("reruns give the same bits on any number of threads, and leave the inputs alone") {
  for_each_sample([](const Sample& sample) {
    std::vector<Tensor> before;
    before.reserve(sample.inputs.size());
    for (const Var& input : sample.inputs) {
      before.push_back(input.defined() ? input.value().clone() : Tensor());
    }
    for (const DType dtype : {DType::f32, DType::f64}) {
      set_threads(1);
      const Result first = run(sample, {.dtype = dtype});
      for (const int count : {1, 2, 3}) {
        set_threads(count);
        check_close(run(sample, {.dtype = dtype}), first, 0);
      }
    }
    for (std::size_t i = 0; i < before.size(); ++i) {
      if (before[i].defined()) CHECK(same_bits(sample.inputs[i].value(), before[i]));
    }
  });
}

TEST_CASE("bad inputs are refused with their cause") {
  for (const auto& [family, samples] : families()) {
    INFO(family);
    CHECK_FALSE(samples.rejected.empty());
    for (const Rejection& rejection : samples.rejected) {
      std::string message = "nothing was thrown";
      try {
        Tape tape(Mode::train, Rng(1));
        std::vector<Var> vars = moved(rejection.inputs, tested_device());
        for (Var& var : vars) var = var.defined() ? tape.input(var) : var;
        rejection.call.run(vars);
        synchronize(tested_device());
      } catch (const Error& error) {
        message = error.what();
      }
      INFO("expected: " << rejection.message << "\ngot: " << message);
      CHECK(message.find(rejection.message) != std::string::npos);
    }
  }
}

}  // namespace autodiff::test
