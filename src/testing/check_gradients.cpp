#include <algorithm>
#include <cmath>
#include <limits>
#include <list>

#include "ops/check.hpp"
#include "tape/gradient.hpp"
#include "testing/probe.hpp"

namespace autodiff {
namespace {

constexpr Index failures_per_input = 4;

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

/// A tensor that the function reads, and what backward says of it.
struct Subject {
  std::string name;
  Tensor value;
  std::vector<double> gradient;
};

/// Moves the elements [begin, end) of a subject, each by its own multiple of the step.
struct Direction {
  Index begin;
  Index end;
  std::span<const double> amounts;  // for every element of the subject
};

std::vector<double> flatten_reals(const std::vector<Var>& outputs) {
  std::vector<double> all;
  for (const Var& output : outputs) {
    if (!is_real(output.dtype())) continue;
    const auto values = output.value().to_vector<double>();
    all.insert(all.end(), values.begin(), values.end());
  }
  return all;
}

std::vector<Index> unravel(Index position, const Shape& shape) {
  std::vector<Index> index(shape.rank());
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    index[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return index;
}

class Checker {
 public:
  Checker(const CheckedFunction& function, std::span<const Var> inputs,
          const GradientCheckOptions& options)
      : function_(function), options_(options), rng_(Rng(options.seed).fork("checker")) {
    for (const Var& input : inputs) {
      const Tensor& value = input.value();
      const bool real = input.defined() && is_real(value.dtype());
      inputs_.push_back(
          Var(real ? value.to(DType::f64).clone() : value).with_layout(input.layout()));
    }
  }

  GradientReport run(std::span<const Parameter> parameters) {
    for (Subject& subject : differentiate(parameters)) check(subject);
    return std::move(report_);
  }

 private:
  // The inputs are variables in every evaluation, so that ops take the path they take in training.
  std::vector<Var> place_inputs(Tape& tape) const {
    std::vector<Var> vars;
    vars.reserve(inputs_.size());
    for (const Var& input : inputs_) {
      vars.push_back(!input.defined()         ? input
                     : is_real(input.dtype()) ? tape.variable(input)
                                              : tape.input(input));
    }
    return vars;
  }

  [[nodiscard]] std::vector<double> evaluate() const {
    Tape tape(Mode::train, Rng(options_.seed));
    auto outputs = flatten_reals(function_(tape, place_inputs(tape)));
    if (outputs.size() != outputs_.size()) {
      check_.fail<ShapeError>("the size of the outputs changes with the inputs' values");
    }
    return outputs;
  }

  std::vector<Seed> draw_seeds(Tape& tape, const std::vector<Var>& outputs) {
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      weights_.push_back(outputs_.size() == 1 ? 1 : random_sign() * rng_.uniform(0.5, 1.5));
    }
    std::vector<Seed> seeds;
    std::span<const double> unused = weights_;
    for (const Var& output : outputs) {
      if (!is_real(output.dtype())) continue;
      if (output.dtype() != DType::f64) {
        check_.fail<TypeError>("an output is float32, too coarse for finite differences");
      }
      const Tensor weights = tensor(unused.first(output.value().size()), output.shape());
      seeds.push_back(
          {output.tracked() ? output : tape.input(output), weights.to(output.device())});
      unused = unused.subspan(weights.size());
    }
    return seeds;
  }

  std::vector<Subject> differentiate(std::span<const Parameter> parameters) {
    Tape tape(Mode::train, Rng(options_.seed));
    const std::vector<Var> vars = place_inputs(tape);
    const std::vector<Var> outputs = function_(tape, vars);
    outputs_ = flatten_reals(outputs);
    Gradients gradients;
    tape.backward(draw_seeds(tape, outputs), {.into = &gradients});

    std::vector<Subject> subjects;
    for (std::size_t i = 0; i < vars.size(); ++i) {
      if (!vars[i].tracked()) continue;
      subjects.push_back(
          {i < options_.names.size() ? options_.names[i] : fmt::format("input {}", i),
           vars[i].value(), tape.grad(vars[i]).to_vector<double>()});
    }
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const Parameter& parameter = parameters[i];
      if (parameter.frozen()) continue;
      subjects.push_back(
          {parameter.name().empty() ? fmt::format("parameter {}", i) : parameter.name(),
           parameter.value(), gradients.grad(parameter).to_vector<double>()});
    }
    if (subjects.empty()) {
      check_.fail<TypeError>(
          "there is nothing to check: no input is real, and no parameter trains");
    }
    return subjects;
  }

  Slopes measure(Subject& subject, const Direction& direction, double step) const {
    const Tensor original = subject.value.clone();
    const auto evaluate_at = [&](double offset) {
      std::vector<double> moved = original.to_vector<double>();
      for (Index i = direction.begin; i < direction.end; ++i) {
        moved[i] += offset * direction.amounts[i];
      }
      subject.value.copy_from(tensor(moved, original.shape()));
      return evaluate();
    };
    const std::vector<double> before = evaluate_at(-step);
    const std::vector<double> after = evaluate_at(step);
    subject.value.copy_from(original);

    Slopes slopes;
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      if (before[i] == outputs_[i] && after[i] == outputs_[i]) continue;
      slopes.left += weights_[i] * (outputs_[i] - before[i]) / step;
      slopes.right += weights_[i] * (after[i] - outputs_[i]) / step;
      slopes.noise += 4 * std::numeric_limits<double>::epsilon() * std::abs(outputs_[i]) / step;
    }
    return slopes;
  }

  /// Reports a kink or a failure at one element, narrowing the direction down to find it.
  Verdict check(Subject& subject, const Direction& direction, bool kinks_matter) {
    double analytic = 0;
    double squares = 0;
    for (Index i = direction.begin; i < direction.end; ++i) {
      const double term = subject.gradient[i] * direction.amounts[i];
      analytic += term;
      squares += term * term;
    }
    const auto [verdict, slopes] = judge(
        analytic, std::sqrt(squares),
        [&](double step) { return measure(subject, direction, step); }, options_);
    if (verdict == Verdict::agrees) return verdict;
    if (verdict == Verdict::kink && !kinks_matter) {
      left_unresolved_ = true;
      return verdict;
    }

    if (direction.end - direction.begin == 1) {
      const double amount = direction.amounts[direction.begin];
      const auto [left, right] =
          amount > 0 ? std::pair(slopes.left, slopes.right) : std::pair(slopes.right, slopes.left);
      (verdict == Verdict::kink ? report_.kinks : report_.failures)
          .push_back({subject.name, unravel(direction.begin, subject.value.shape()),
                      analytic / amount, slopes.central() / amount, left / amount, right / amount});
      return verdict;
    }
    // A kink in one half would hide a wrong slope in the other, so both are examined; only a few
    // kinks are followed to the end, which bounds the work when they are everywhere.
    const Index middle = (direction.begin + direction.end) / 2;
    const auto follow_kinks = [&] { return report_.kinks.size() < kink_limit_; };
    const Verdict first =
        check(subject, {direction.begin, middle, direction.amounts}, follow_kinks());
    if (first == Verdict::wrong) return first;
    return check(subject, {middle, direction.end, direction.amounts}, follow_kinks());
  }

  void check(Subject& subject) {
    const Index size = subject.value.size();
    const bool sampled = size > options_.max_elements;
    std::vector<double> amounts = subject.value.to_vector<double>();
    for (double& amount : amounts)
      amount = std::isfinite(amount) ? std::max(1.0, std::abs(amount)) : 1;
    kink_limit_ = report_.kinks.size() + kinks_followed;

    if (sampled) {
      left_unresolved_ = false;
      for (Index i = 0; i < options_.directions; ++i) {
        for (double& amount : amounts) amount *= random_sign();
        ++report_.checked;
        if (check(subject, {0, size, amounts}, i == 0) == Verdict::wrong) return;
      }
      if (!left_unresolved_) return;
    }
    // Single elements: all of a small input, or some of a large one with too many kinks to isolate.
    Index failures = 0;
    for (Index i = 0; i < std::min(size, options_.max_elements) && failures < failures_per_input;
         ++i) {
      const Index element = sampled ? rng_.below(size) : i;
      ++report_.checked;
      if (check(subject, {element, element + 1, amounts}, !sampled) == Verdict::wrong) ++failures;
    }
  }

  double random_sign() { return rng_.below(2) == 0 ? -1 : 1; }

  static constexpr std::size_t kinks_followed = 8;

  const Check check_{"check_gradients"};
  const CheckedFunction& function_;
  const GradientCheckOptions& options_;
  Rng rng_;
  std::vector<Var> inputs_;
  std::vector<double> outputs_;  // every real output element, at the unmoved inputs
  std::vector<double> weights_;
  std::size_t kink_limit_ = 0;
  bool left_unresolved_ = false;  // a kink was not narrowed down, so it may hide a wrong slope
  GradientReport report_;
};

}  // namespace

GradientReport check_gradients(const CheckedFunction& function, std::span<const Var> inputs,
                               std::span<const Parameter> parameters,
                               const GradientCheckOptions& options) {
  if (!(options.step > 0) || options.directions < 1) {
    fail<ValueError>("check_gradients: the step and the number of directions must be positive");
  }
  std::vector<Parameter> distinct;
  std::list<WidenedParameter> widened;
  for (const Parameter& parameter : parameters) {
    if (std::find(distinct.begin(), distinct.end(), parameter) != distinct.end()) continue;
    distinct.push_back(parameter);
    widened.emplace_back(parameter);
  }
  return Checker(function, inputs, options).run(distinct);
}

GradientReport check_gradients(const Model& model, const Var& input,
                               const GradientCheckOptions& options) {
  return check_gradients(
      [&](Tape&, std::span<const Var> vars) { return std::vector<Var>{model(vars[0])}; },
      {&input, 1}, model.parameters(), options);
}

}  // namespace autodiff
