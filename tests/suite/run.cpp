#include "suite/run.hpp"

#include <cstdlib>

#include "autodiff/tape/functional.hpp"
#include "autodiff/tape/op.hpp"
#include "core/allocator.hpp"
#include "core/observer.hpp"
#include "support/catch.hpp"
#include "support/device.hpp"

namespace autodiff::test {

Family::Family(std::string family_name, void (*add)(Samples&))
    : name(std::move(family_name)), add_samples(add) {
  all().push_back(this);
}

std::vector<const Family*>& Family::all() {
  static std::vector<const Family*> families;
  return families;
}

Device tested_device() {
  static const Device device = device_from_environment("cpu");
  return device;
}

std::vector<Var> moved(std::vector<Var> inputs, Device device) {
  for (Var& input : inputs) {
    if (input.defined()) input = Var(input.value().to(device)).with_layout(input.layout());
  }
  return inputs;
}

const std::map<std::string, Samples>& families() {
  static const auto loaded = [] {
    set_poison_new_blocks(true);
    set_cuda_options({.cudnn = std::getenv("AUTODIFF_CUDNN") != nullptr});
    const char* only = std::getenv("AUTODIFF_FAMILY");
    std::map<std::string, Samples> by_name;
    for (const Family* family : Family::all()) {
      if (only == nullptr || family->name == only) family->add_samples(by_name[family->name]);
    }
    for (auto& [name, samples] : by_name) {
      if (!samples.host_only || tested_device().is_cpu()) continue;
      Samples refused;
      for (const Sample& sample : samples.accepted) {
        refused.reject({"runs on the host only", sample.call, sample.inputs});
      }
      samples = std::move(refused);
    }
    return by_name;
  }();
  return loaded;
}

void for_each_sample(const std::function<void(const Sample&)>& check) {
  const RuntimeGuard guard;
  REQUIRE_FALSE(families().empty());
  for (const auto& [family, samples] : families()) {
    for (const Sample& sample : samples.accepted) {
      INFO(family << ": " << sample.name);
      CHECK_NOTHROW(check(sample));
    }
  }
}

bool differentiable(const Var& input) { return input.defined() && is_real(input.dtype()); }

Result run(const Call& call, const std::vector<Var>& inputs, const RunOptions& options) {
  Tape tape(options.mode, Rng(1), {.profile = options.profile});
  std::vector<Var> vars;
  for (const Var& input : moved(inputs, options.device)) {
    if (!differentiable(input)) {
      vars.push_back(input.defined() ? tape.input(input) : input);
      continue;
    }
    const Var converted = Var(input.value().to(options.dtype)).with_layout(input.layout());
    const bool wanted = (options.wanted >> (vars.size() % 64) & 1) != 0;
    vars.push_back(wanted ? tape.variable(converted) : tape.input(converted));
  }
  Result result;
  std::vector<Seed> seeds;
  Draw draw(2);
  for (const Var& output : call.run(vars)) {
    CHECK(output.device() == options.device);
    result.outputs.push_back(output.value());
    const Tensor gradient = options.arriving(draw, output.shape()).to(options.device);
    if (output.tracked()) seeds.push_back({output, gradient.to(output.dtype())});
  }
  if (options.mode == Mode::infer) return result;
  const bool is_constant = seeds.empty();  // backward needs a seed, if only of zeros
  for (const Var& var : vars) {
    if (var.tracked() && (options.prior_gradient != 0 || is_constant)) {
      seeds.push_back({var, full_like(var.value(), options.prior_gradient)});
    }
  }
  std::vector<Tensor> seed_copies(seeds.size());
  for (std::size_t i = 0; i < seeds.size(); ++i) seed_copies[i] = seeds[i].gradient.clone();
  if (!seeds.empty()) tape.backward(seeds);
  for (std::size_t i = 0; i < seeds.size(); ++i)
    CHECK(same_bits(seeds[i].gradient, seed_copies[i]));
  for (std::size_t i = 0; i < vars.size(); ++i) {
    if (vars[i].tracked()) result.gradients[i] = tape.grad(vars[i]).to(Device::cpu());
    if (options.device.is_cpu() || !vars[i].defined()) continue;
    CHECK(same_bits(vars[i].value(), inputs[i].value().to(vars[i].dtype())));  // a copy of it
  }
  return result;
}

Result run(const Sample& sample, const RunOptions& options) {
  return run(sample.call, sample.inputs, options);
}

void check_close(const Result& got, const Result& want, double tolerance) {
  REQUIRE(got.outputs.size() == want.outputs.size());
  for (std::size_t i = 0; i < got.outputs.size(); ++i) {
    INFO("output " << i);
    CHECK(distance(got.outputs[i], want.outputs[i]) <= tolerance);
  }
  for (const auto& [input, gradient] : got.gradients) {
    INFO("gradient of input " << input);
    CHECK(distance(gradient, want.gradients.at(input)) <= tolerance);
  }
}

Call reverse_by_rules(const Call& call) {
  return [call](Inputs inputs) {
    std::vector<Var> arriving;
    const auto function = [&](Tape&, Inputs moving) {
      std::vector<Var> outputs = call.run(moving);
      Draw draw(2);
      for (const Var& y : outputs) {
        Values drawn;
        {
          const Observer::Scope unobserved(nullptr);  // to a trace, these are constants
          drawn = values(draw(y.shape()));
        }
        arriving.emplace_back(tensor(drawn, y.shape()).to(y.device()).to(y.dtype()));
      }
      return outputs;
    };
    auto gradients =
        detail::pull_back("vjp", function, {{inputs.begin(), inputs.end()}}, &arriving).derivatives;
    std::erase_if(gradients, std::not_fn(differentiable));
    return gradients;
  };
}

}  // namespace autodiff::test
