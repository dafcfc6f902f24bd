// Every op under `compile`. Each program is traced at one point and checked at another, so that
// nothing of the first may stay in it.

#include <regex>

#include "autodiff/autodiff.hpp"
#include "suite/run.hpp"
#include "support/catch.hpp"
#include "support/compiled.hpp"

namespace autodiff::test {
namespace {

/// The integers go round by one place, and the reals shrink, which keeps both valid.
std::vector<Var> other_point(const Sample& sample) {
  std::vector<Var> inputs = sample.inputs;
  for (Var& x : inputs) {
    if (!x.defined() || x.size() == 0) continue;
    const Var flat = x.value().reshape({x.size()});
    const Var other = is_real(x.dtype()) ? 0.75 * flat : roll(flat, 1, 0);
    x = Var(other.value().reshape(x.shape())).with_layout(x.layout());
  }
  return inputs;
}

void check_compiled(const Sample& sample, const Call& call, const RunOptions& options,
                    const std::string& not_replayed) {
  const auto compiled = compile([&](Inputs inputs) { return call.run(inputs); });
  const Call through = [&](Inputs inputs) {
    return compiled(std::vector<Var>(inputs.begin(), inputs.end()));
  };
  try {
    run(through, other_point(sample), options);
  } catch (const ValueError&) {  // such as a position that may not be negative here
    run(through, sample.inputs, options);
  }
  INFO(compiled.explain());
  const double tolerance = options.dtype == DType::f64 ? 1e-9 : sample.float32_tolerance;
  check_close(run(through, sample.inputs, options), run(call, sample.inputs, options), tolerance);
  const std::string text = sample.name + ": " + compiled.explain();
  CHECK((is_replayed(compiled) || std::regex_search(text, std::regex(not_replayed))));
}

// Weights that are computed, a shape that follows the values, and recompute.
constexpr const char* plain_ops = "^cross_entropy, weighted|^repeat by counts|through recompute";

}  // namespace

TEST_CASE("compiled ops give what plain ones give") {
  if (!tested_device().is_cpu()) return;
  for_each_sample([&](const Sample& sample) {
    check_compiled(sample, sample.call, {}, plain_ops);
    check_compiled(sample, sample.call, {.dtype = DType::f32, .mode = Mode::infer}, plain_ops);
  });
}

TEST_CASE("compiled rules give what plain ones give") {
  if (!tested_device().is_cpu()) return;
  // These rules use what their forward drew or found, or choose their way by the values.
  const std::string plain_rules =
      "|more than 8 results|dropout|^(window_)?max|^nll|^unlabelled rows|^det .9";
  for_each_sample([&](const Sample& sample) {
    check_compiled(sample, reverse_by_rules(sample.call), {}, plain_ops + plain_rules);
  });
}

TEST_CASE("a compiled function runs on the tested device") {
  const auto function = [](const Var& x) { return sum(tanh(x) * x); };
  const Tensor x = Draw(1)({7, 3}).to(tested_device());
  const auto compiled = compile(grad(function));
  for (int call = 0; call < 2; ++call) {
    CHECK(compiled(x).device() == tested_device());
    CHECK(distance(compiled(x), grad(function)(x)) < 1e-12);
  }
}

}  // namespace autodiff::test
