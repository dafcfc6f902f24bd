// One set of checks for every op. AUTODIFF_FAMILY=window in the environment runs one family alone,
// and AUTODIFF_DEVICE=simulated or cuda runs the ops there. AUTODIFF_CUDNN=1 turns cuDNN on.

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "autodiff/tape/op.hpp"
#include "autodiff/tape/profile.hpp"
#include "autodiff/testing/catch2.hpp"
#include "core/allocator.hpp"
#include "core/sanitizers.hpp"
#include "suite/samples.hpp"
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

namespace {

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

struct RunOptions {
  DType dtype = DType::f64;
  std::uint64_t wanted = ~std::uint64_t{0};  // one bit per input
  double prior_gradient = 0;  // what each input has gathered before the op's backprop
  Mode mode = Mode::train;
  Profile* profile = nullptr;
  Device device = tested_device();
};

struct Result {
  std::vector<Tensor> outputs;
  std::map<std::size_t, Tensor> gradients;
};

Result run(const Call& call, const std::vector<Var>& inputs, const RunOptions& options = {}) {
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
    const Tensor gradient = draw(output.shape()).to(options.device);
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

Result run(const Sample& sample, const RunOptions& options = {}) {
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

constexpr double float64_tolerance = 1e-11;

/// Every `name = "..."` in the ops' sources.
std::set<std::string> op_names_in_sources() {
  const std::string marker = "string_view name = \"";
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::recursive_directory_iterator("src")) {
    std::ifstream file(entry.path());
    for (std::string line; entry.is_regular_file() && std::getline(file, line);) {
      const std::size_t found = line.find(marker);
      if (found == std::string::npos) continue;
      const std::size_t begin = found + marker.size();
      names.insert(line.substr(begin, line.find('"', begin) - begin));
    }
  }
  return names;
}

}  // namespace

TEST_CASE("every op has samples") {
  if (std::getenv("AUTODIFF_FAMILY") != nullptr) return;
  Profile profile;
  for_each_sample([&](const Sample& sample) { run(sample, {.profile = &profile}); });
  std::set<std::string> missing = op_names_in_sources();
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
    for (const std::string& set :
         tested_device().is_cpu() ? instruction_sets() : std::vector{instruction_set()}) {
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
