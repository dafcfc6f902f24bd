// Every op on hard inputs: outliers, offsets, large scales and very long sums.

#include <cfenv>

#include "autodiff/core/cuda.hpp"
#include "autodiff/ops/arithmetic.hpp"
#include "suite/run.hpp"
#include "support/catch.hpp"

namespace autodiff::test {
namespace {

/// A change to the elements of a sample's first input, or of all the real ones.
struct Distortion {
  std::string name;
  bool changes_all;
  void (*change)(std::span<double> x, Index row_width);
};

void scale(std::span<double> x, double factor) {
  for (double& value : x) value *= factor;
}

void shift(std::span<double> x, double offset) {
  for (double& value : x) value += offset;
}

const std::vector<Distortion> distortions{
    {"as it is", false, [](auto, Index) {}},
    {"an outlier row", false,
     [](auto x, Index width) { scale(x.subspan(std::ssize(x) / width / 2 * width, width), 1e6); }},
    {"an outlier in the first place", false, [](auto x, Index) { x[0] = -1e6; }},
    {"a large offset", false, [](auto x, Index) { shift(x, 1e3); }},
    {"a large negative offset", false, [](auto x, Index) { shift(x, -1e3); }},
    {"a large scale", true, [](auto x, Index) { scale(x, 1e3); }}};

/// The results are float64 values that float32 holds exactly.
std::vector<Var> distorted(std::vector<Var> inputs, const Distortion& distortion) {
  for (Var& input : inputs) {
    if (!differentiable(input) || input.value().size() == 0) continue;
    Tensor x = input.value().clone();
    const Index width = x.rank() == 0 ? 1 : x.size() / x.shape(0);
    {
      auto elements = x.write<double>();
      distortion.change({elements.begin(), elements.end()}, width);
    }
    input = Var(x.to(DType::f32).to(DType::f64)).with_layout(input.layout());
    if (!distortion.changes_all) break;
  }
  return inputs;
}

/// The outputs, and then the gradients.
std::vector<Tensor> tensors_of(const Result& result) {
  std::vector<Tensor> all;
  all.reserve(result.outputs.size() + result.gradients.size());
  for (const Tensor& output : result.outputs) all.push_back(output.to(Device::cpu()));
  for (const auto& [input, gradient] : result.gradients) all.push_back(gradient);
  return all;
}

double largest_magnitude(const Tensor& tensor) {
  double largest = 0;
  for (const double x : values(tensor))
    largest = std::isnan(x) ? inf : std::max(largest, std::abs(x));
  return largest;
}

bool fits_float32(const std::vector<Tensor>& tensors) {
  return std::all_of(tensors.begin(), tensors.end(),
                     [](const Tensor& tensor) { return largest_magnitude(tensor) < 1e30; });
}

/// Each element is off by a few dozen float32 roundings.
Tensor blurred(const Tensor& x, Draw& draw) {
  Tensor y = draw(x.shape(), 0x1p-18);
  const double* from = x.values<double>().data();
  for (double& value : y.write<double>()) value = *from++ * (1 + value);
  return y;
}

/// The float64 results, and how far each of their rows moves when the operands are blurred. No
/// float32 code can be held to less; but an outlier does not move the rows that do not read it.
class Reference {
 public:
  Reference(const Call& call, const std::vector<Var>& inputs)
      : results_(tensors_of(run(call, inputs, {.device = Device::cpu()}))) {
    for (const Tensor& result : results_) {
      exact_.push_back(values(result));
      moves_.emplace_back(result.rank() < 2 ? 1 : result.shape(0));
    }
    Draw noise(3);
    const auto arriving = [&](Draw& draw, const Shape& shape) {
      return blurred(draw(shape), noise);
    };
    for (int trial = 0; trial < 4; ++trial) {
      std::vector<Var> near = inputs;
      for (Var& x : near) {
        if (differentiable(x)) x = Var(blurred(x.value(), noise)).with_layout(x.layout());
      }
      const Result result = run(call, near, {.device = Device::cpu(), .arriving = arriving});
      for_each_error(tensors_of(result), [&](std::size_t t, std::size_t row, double error, double) {
        moves_[t][row] = std::max(moves_[t][row], error);
      });
    }
  }

  [[nodiscard]] const std::vector<Tensor>& results() const { return results_; }

  /// The worst error in each tensor, as a share of what is allowed.
  [[nodiscard]] Values errors(const std::vector<Tensor>& got, double tolerance) const {
    Values worst(got.size());
    for_each_error(got, [&](std::size_t t, std::size_t row, double error, double exact) {
      const double allowed = 4 * moves_[t][row] + tolerance * (1 + std::abs(exact));
      worst[t] = std::max(worst[t], std::isnan(error) ? inf : error / allowed);
    });
    return worst;
  }

 private:
  void for_each_error(
      const std::vector<Tensor>& got,
      const std::function<void(std::size_t, std::size_t, double, double)>& body) const {
    for (std::size_t t = 0; t < got.size(); ++t) {
      const Values x = values(got[t]);
      for (std::size_t i = 0; i < x.size(); ++i) {
        body(t, i * moves_[t].size() / x.size(), std::abs(x[i] - exact_[t][i]), exact_[t][i]);
      }
    }
  }

  std::vector<Tensor> results_;
  std::vector<Values> exact_;
  std::vector<Values> moves_;
};

void check_distorted(const Sample& sample, const std::vector<Var>& inputs) {
  set_instruction_set(instruction_sets().front());
  const Reference reference(sample.call, inputs);
  if (!fits_float32(reference.results())) return;  // such as the logarithm of a negative outlier
  for (const std::string& set : tested_instruction_sets()) {
    INFO(set);
    set_instruction_set(set);
    std::feclearexcept(FE_ALL_EXCEPT);
    const Result result = run(sample.call, inputs, {.dtype = DType::f32});
    if (tested_device().is_cpu()) {                                     // a device has no flags
      if (set == instruction_sets().front()) run(sample.call, inputs);  // float64 too
      const int flags = std::fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
      CHECK(flags == 0);
    }
    const Values errors = reference.errors(tensors_of(result), sample.float32_tolerance);
    for (std::size_t tensor = 0; tensor < errors.size(); ++tensor) {
      CAPTURE(tensor);
      CHECK(errors[tensor] <= 1);
    }
  }
}

}  // namespace

TEST_CASE(
    "outliers, offsets and large scales cost no more than their rounding, and raise no flag") {
  for_each_sample([](const Sample& sample) {
    set_threads(1);  // each thread has flags of its own
    // cuDNN's arithmetic is not ours; and for a sanitizer, other values touch no other memory.
    const bool only_first = cuda_options().cudnn || AUTODIFF_ADDRESS_SANITIZER;
    for (const Distortion& distortion :
         std::span(distortions).first(only_first ? 1 : distortions.size())) {
      const bool keeps_condition = distortion.changes_all || &distortion == distortions.data();
      if (!sample.takes_outliers && !keeps_condition) continue;
      INFO(distortion.name);
      check_distorted(sample, distorted(sample.inputs, distortion));
    }
  });
}

TEST_CASE("very long sums keep five digits in float32") {
  const RuntimeGuard guard;
  for (const auto& [family, samples] : families()) {
    for (const Sample& sample : samples.long_sums) {
      INFO(family << ": " << sample.name);
      const double tolerance = cuda_options().cudnn ? 1e-3 : 1e-5;  // its sums are not ours
      const auto exact = tensors_of(run(sample, {.device = Device::cpu(), .arriving = two_valued}));
      for (const std::string& set : tested_instruction_sets()) {
        set_instruction_set(set);
        const auto got = tensors_of(run(sample, {.dtype = DType::f32, .arriving = two_valued}));
        for (std::size_t tensor = 0; tensor < got.size(); ++tensor) {
          CAPTURE(set, tensor);
          const Tensor errors = ArithmeticOps::sub(got[tensor].to(DType::f64), exact[tensor]);
          CHECK(largest_magnitude(errors) <= tolerance * largest_magnitude(exact[tensor]));
        }
      }
    }
  }
}

}  // namespace autodiff::test
