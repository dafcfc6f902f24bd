// A check of order n is one of the first order, of the function and of each of its derivatives
// below n. Each of those is a function again, of the inputs and of the vector that it is multiplied
// by.

#include <algorithm>
#include <list>

#include "autodiff/detail/differentiate.hpp"
#include "ops/check.hpp"
#include "tape/gradient.hpp"
#include "testing/checker.hpp"
#include "testing/scales.hpp"

namespace autodiff {
namespace {

using detail::Vars;

/// Gives a parameter a float64 copy of its value, for as long as this lives.
class WidenedParameter {
 public:
  explicit WidenedParameter(const Parameter& parameter)
      : value_(detail::ParameterAccess::state(parameter).value),
        original_(std::exchange(value_, value_.to(DType::f64).clone())) {}
  WidenedParameter(const WidenedParameter&) = delete;
  WidenedParameter& operator=(const WidenedParameter&) = delete;
  ~WidenedParameter() { value_ = original_; }

 private:
  Tensor& value_;
  Tensor original_;
};

bool is_real_input(const Var& x) { return x.defined() && is_real(x.dtype()); }

struct Problem {
  CheckedFunction function;
  Vars inputs;
  std::vector<Parameter> parameters;
  GradientCheckOptions options;
  std::string taken;  // how it came from the user's function, as in " of jvp of vjp"

  /// Appends a random input like each real one of `values`, and an undefined one for the others.
  void add_vector(const Vars& values, std::string_view name, bool scaled) {
    Rng rng = Rng(options.seed).fork(taken);
    for (std::size_t i = 0; i < values.size(); ++i) {
      options.names.push_back(fmt::format("{} {}", name, i));
      if (!is_real_input(values[i])) {
        inputs.emplace_back();
        continue;
      }
      std::vector<double> sizes(values[i].size(), 1);
      if (scaled) sizes = scales_of(values[i].to_vector<double>());
      for (double& size : sizes) size *= (rng.below(2) == 0 ? -1 : 1) * rng.uniform(0.5, 1.5);
      inputs.emplace_back(tensor(sizes, values[i].shape()).to(values[i].device()));
    }
  }

  [[nodiscard]] Problem derivative(bool is_forward) const {
    Problem next = *this;
    next.taken = (is_forward ? " of jvp" : " of vjp") + taken;
    if (is_forward) {
      Vars moving = inputs;
      for (const Parameter& parameter : parameters) moving.emplace_back(parameter.value());
      next.add_vector(moving, "tangent", true);
    } else {
      Tape tape(Mode::train, Rng(options.seed));
      Vars placed = inputs;
      for (Var& input : placed) input = input.defined() ? tape.input(input) : input;
      next.add_vector(function(tape, placed), "the gradient of output", false);
    }
    next.function = [this, is_forward](Tape& tape, std::span<const Var> all) {
      const auto middle = all.begin() + std::ssize(inputs);
      const detail::Point point{{all.begin(), middle}, parameters, &tape};
      const Vars vector(middle, all.end());
      Vars found = is_forward ? detail::push_forward(function, point, vector).derivatives
                              : detail::pull_back("vjp", function, point, &vector).derivatives;
      std::erase_if(found, std::not_fn(is_real_input));
      return found;
    };
    return next;
  }

  void check(int order, GradientReport& report) const {
    const GradientReport own =
        check_first_order(function, inputs, parameters, options, options.order > 1);
    for (const auto list :
         {&GradientReport::failures, &GradientReport::kinks, &GradientReport::unjudged}) {
      for (GradientFinding finding : own.*list) {
        finding.method += taken;
        (report.*list).push_back(std::move(finding));
      }
    }
    report.checked += own.checked;
    report.negligible += own.negligible;
    report.rules_checked = own.rules_checked;
    for (const bool is_forward : {false, true}) {
      if (order > 1 && report.ok()) derivative(is_forward).check(order - 1, report);
    }
  }
};

}  // namespace

GradientReport check_gradients(const CheckedFunction& function, std::span<const Var> inputs,
                               std::span<const Parameter> parameters,
                               const GradientCheckOptions& options) {
  const Check check("check_gradients");
  if (!(options.step > 0) || options.directions < 1) {
    check.fail<ValueError>("the step and the number of directions must be positive");
  }
  if (options.order < 1 || options.order > 8) {
    check.fail<ValueError>("the order must be from 1 to 8, not {}", options.order);
  }
  Problem problem{function, {}, {}, options};
  problem.options.names.resize(std::min(options.names.size(), inputs.size()));
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& value = inputs[i].value();
    problem.inputs.push_back(Var(is_real_input(inputs[i]) ? value.to(DType::f64) : value)
                                 .with_layout(inputs[i].layout()));
    if (i >= options.names.size()) problem.options.names.push_back(fmt::format("input {}", i));
  }
  std::list<WidenedParameter> widened;
  for (const Parameter& parameter : parameters) {
    if (std::ranges::count(problem.parameters, parameter) > 0) continue;
    problem.parameters.push_back(parameter);
    widened.emplace_back(parameter);
  }
  std::erase_if(problem.parameters, [](const Parameter& parameter) { return parameter.frozen(); });
  GradientReport report;
  problem.check(options.order, report);
  return report;
}

GradientReport check_gradients(const Model& model, const Var& input,
                               const GradientCheckOptions& options) {
  return check_gradients(
      [&](Tape&, std::span<const Var> vars) { return std::vector<Var>{model(vars[0])}; },
      {&input, 1}, model.parameters(), options);
}

}  // namespace autodiff
