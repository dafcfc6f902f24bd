#include "testing/checker.hpp"

#include <algorithm>
#include <cmath>
#include <new>
#include <numeric>

#include "autodiff/detail/differentiate.hpp"
#include "ops/check.hpp"
#include "testing/judge.hpp"
#include "testing/scales.hpp"
#include "transforms/rules.hpp"

namespace autodiff {
namespace {

constexpr Index faults_per_input = 4;

/// A tensor that the function reads, and what backward says of it.
struct Subject {
  std::string name;
  std::size_t place;  // among the inputs and then the parameters
  Tensor value;
  std::vector<double> gradient;
  std::vector<double> original = value.to_vector<double>();
  std::vector<double> scales = scales_of(original);
};

/// One element's part in a direction.
struct Move {
  Index element;
  double amount;  // for a step of 1
};

using Direction = std::span<const Move>;

bool is_fault(Verdict verdict) { return verdict == Verdict::wrong || verdict == Verdict::unjudged; }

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
          std::span<const Parameter> parameters, const GradientCheckOptions& options)
      : function_(function),
        parameters_(parameters),
        options_(options),
        rng_(Rng(options.seed).fork("checker")) {
    for (const Var& input : inputs) {
      const Tensor& value = input.value();
      const bool real = input.defined() && is_real(value.dtype());
      inputs_.push_back(Var(real ? value.clone() : value).with_layout(input.layout()));
    }
  }

  GradientReport run(bool needs_rules) {
    std::vector<Subject> subjects = differentiate();
    for (const Subject& subject : subjects) {
      for (std::size_t i = 0; i < subject.scales.size(); ++i) {
        const double slope = std::abs(subject.gradient[i] * subject.scales[i]);
        if (std::isfinite(slope)) largest_slope_ = std::max(largest_slope_, slope);
      }
    }
    for (Subject& subject : subjects) check(subject);
    try {
      if (report_.ok()) check_rules(subjects);
    } catch (const detail::NoRuleError&) {
      if (needs_rules) throw;
    }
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

  /// Empty where the function refuses the inputs: a step may leave its domain.
  [[nodiscard]] std::vector<double> evaluate() const try {
    Tape tape(Mode::train, Rng(options_.seed));
    return flatten_reals(function_(tape, place_inputs(tape)));
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const DeviceError&) {
    throw;
  } catch (const std::exception&) {
    return {};
  }

  std::vector<Seed> draw_seeds(const std::vector<Var>& outputs) {
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      weights_.push_back(outputs_.size() == 1 ? 1 : random_sign() * rng_.uniform(0.5, 1.5));
    }
    std::vector<Seed> seeds;
    std::span<const double> unused = weights_;
    for (const Var& output : outputs) {
      arriving_.emplace_back();
      if (!is_real(output.dtype())) continue;
      if (output.dtype() != DType::f64) {
        check_.fail<TypeError>("an output is float32, too coarse for finite differences");
      }
      arriving_.back() = tensor(unused.first(output.size()), output.shape()).to(output.device());
      if (output.tracked()) seeds.push_back({output, arriving_.back().value()});
      unused = unused.subspan(output.size());
    }
    return seeds;
  }

  std::vector<Subject> differentiate() {
    Tape tape(Mode::train, Rng(options_.seed));
    const std::vector<Var> vars = place_inputs(tape);
    const std::vector<Var> outputs = function_(tape, vars);
    outputs_ = flatten_reals(outputs);
    has_nan_output_ = std::ranges::any_of(outputs_, [](double y) { return std::isnan(y); });
    Gradients gradients;
    const std::vector<Seed> seeds = draw_seeds(outputs);
    if (!seeds.empty()) tape.backward(seeds, {.into = &gradients});

    std::vector<Subject> subjects;
    for (std::size_t i = 0; i < vars.size(); ++i) {
      if (!vars[i].tracked()) continue;
      subjects.push_back(
          {options_.names[i], i, vars[i].value(),
           (seeds.empty() ? zeros_like(vars[i].value()) : tape.grad(vars[i])).to_vector<double>()});
    }
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      const Parameter& parameter = parameters_[i];
      subjects.push_back(
          {parameter.name().empty() ? fmt::format("parameter {}", i) : parameter.name(),
           vars.size() + i, parameter.value(), gradients.grad(parameter).to_vector<double>()});
    }
    if (subjects.empty()) {
      check_.fail<TypeError>(
          "there is nothing to check: no input is real, and no parameter trains");
    }
    return subjects;
  }

  [[nodiscard]] Claim claim_of(const Subject& subject, Direction direction) const {
    Claim claim{
        .largest = largest_slope_, .moves_zeros = true, .is_one_element = direction.size() == 1};
    for (const auto [element, amount] : direction) {
      const double term = subject.gradient[element] * amount;
      claim.slope += term;
      claim.size = std::hypot(claim.size, term);
      claim.length = std::max(claim.length, std::abs(amount));
      if (std::isnormal(subject.original[element])) claim.moves_zeros = false;
    }
    return claim;
  }

  Judgement judge_along(Subject& subject, Direction direction, const Claim& claim) const {
    const auto place = [&](double offset) {
      std::vector<double> moved = subject.original;
      for (const auto [element, amount] : direction) moved[element] += offset * amount;
      subject.value.copy_from(
          tensor(offset == 0 ? subject.original : moved, subject.value.shape()));
    };
    const auto evaluate_at = [&](double offset) {
      place(offset);
      return evaluate();
    };
    Differences differences(evaluate_at, outputs_, weights_, options_.step);
    const Judgement judgement = judge(claim, differences, options_);
    place(0);
    return judgement;
  }

  GradientFinding& record(const Subject& subject, Move move, const Judgement& judgement) {
    const auto& [verdict, slopes] = judgement;
    const double amount = move.amount;
    const auto [left, right] =
        amount > 0 ? std::pair(slopes.left, slopes.right) : std::pair(slopes.right, slopes.left);
    auto& findings = verdict == Verdict::kink    ? report_.kinks
                     : verdict == Verdict::wrong ? report_.failures
                                                 : report_.unjudged;
    findings.push_back({subject.name, unravel(move.element, subject.value.shape()),
                        subject.gradient[move.element], slopes.central() / amount, left / amount,
                        right / amount});
    return findings.back();
  }

  /// Reports a finding at one element, narrowing the direction down to find it.
  Verdict check(Subject& subject, Direction direction, bool kinks_matter) {
    Judgement judgement = judge_along(subject, direction, claim_of(subject, direction));
    if (has_nan_output_) judgement.verdict = Verdict::wrong;
    const Verdict verdict = judgement.verdict;
    if (verdict == Verdict::negligible) ++report_.negligible;
    if (verdict == Verdict::agrees || verdict == Verdict::negligible) return verdict;
    if (verdict == Verdict::kink && !kinks_matter) {
      left_unresolved_ = true;
      return verdict;
    }
    if (direction.size() == 1) {
      record(subject, direction[0], judgement);
      return verdict;
    }
    // A kink in one half would hide a wrong slope in the other, so both are examined; only a few
    // kinks are followed to the end, which bounds the work when they are everywhere.
    const std::size_t middle = direction.size() / 2;
    const auto follow_kinks = [&] { return report_.kinks.size() < kink_limit_; };
    const Verdict first = check(subject, direction.first(middle), follow_kinks());
    return is_fault(first) ? first : check(subject, direction.subspan(middle), follow_kinks());
  }

  /// Whether that settles the subject: it finds a fault, or no kink spoils a direction.
  bool check_along_directions(Subject& subject) {
    const auto groups = group_by_scale(subject.scales, subject.gradient);
    const Index count = std::ssize(groups);
    left_unresolved_ = false;
    for (Index i = 0; i < std::max(options_.directions, count); ++i) {
      ++report_.checked;
      if (is_fault(check(subject, draw_direction(subject, groups[i % count]), i < count)))
        return true;
    }
    return !left_unresolved_;
  }

  void check(Subject& subject) {
    const Index size = subject.value.size();
    const bool sampled = size > std::max<Index>(options_.max_elements, 0);
    kink_limit_ = report_.kinks.size() + kinks_followed;
    if (sampled && check_along_directions(subject)) return;

    // Single elements: all of a small input, or some of a large one with too many kinks to isolate.
    Index faults = 0;
    for (Index i = 0; i < std::min(size, options_.max_elements) && faults < faults_per_input; ++i) {
      const Index element = sampled ? rng_.below(size) : i;
      const Move move{element, subject.scales[element]};
      ++report_.checked;
      if (is_fault(check(subject, {&move, 1}, !sampled))) ++faults;
    }
  }

  /// Holds another method's slope to backward's, which has passed. Where the two differ, finite
  /// differences decide. Gives whether it found a fault.
  template <class SlopeAlong>
  bool check_method(Subject& subject, Direction direction, std::string_view method,
                    const SlopeAlong& slope_along) {
    Claim claim = claim_of(subject, direction);
    const double slope = slope_along(direction);
    if (std::abs(slope - claim.slope) <= options_.relative_tolerance * claim.size) return false;
    claim.slope = slope;
    claim.size = std::max(claim.size, std::abs(slope));
    const Judgement judgement = judge_along(subject, direction, claim);
    if (!is_fault(judgement.verdict)) return false;
    if (const std::size_t middle = direction.size() / 2; middle > 0) {
      return check_method(subject, direction.first(middle), method, slope_along) ||
             check_method(subject, direction.subspan(middle), method, slope_along);
    }
    GradientFinding& finding = record(subject, direction[0], judgement);
    finding.analytic = slope / direction[0].amount;
    finding.method = method;
    return true;
  }

  [[nodiscard]] detail::Point point_on(Tape& tape) const {
    return {place_inputs(tape), {parameters_.begin(), parameters_.end()}, &tape};
  }

  [[nodiscard]] double forward_slope(const Subject& subject, Direction direction) const {
    std::vector<double> amounts(subject.original.size());
    for (const auto [element, amount] : direction) amounts[element] = amount;
    std::vector<Var> tangents(inputs_.size() + parameters_.size());
    tangents[subject.place] = tensor(amounts, subject.value.shape()).to(subject.value.device());
    Tape tape(Mode::train, Rng(options_.seed));
    const std::vector<double> slopes =
        flatten_reals(detail::push_forward(function_, point_on(tape), tangents).derivatives);
    return std::inner_product(slopes.begin(), slopes.end(), weights_.begin(), 0.0);
  }

  /// Forward mode, and reverse mode as it runs under another derivative.
  void check_rules(std::vector<Subject>& subjects) {
    std::vector<Var> gradients;
    {
      Tape tape(Mode::train, Rng(options_.seed));
      gradients = detail::pull_back("vjp", function_, point_on(tape), &arriving_).derivatives;
    }
    for (Subject& subject : subjects) {
      const std::vector<double> gradient = gradients[subject.place].to_vector<double>();
      const auto reverse = [&](Direction direction) {
        double slope = 0;
        for (const auto [element, amount] : direction) slope += gradient[element] * amount;
        return slope;
      };
      const auto forward = [&](Direction direction) { return forward_slope(subject, direction); };
      for (const auto& group : group_by_scale(subject.scales, subject.gradient)) {
        const std::vector<Move> direction = draw_direction(subject, group);
        if (check_method(subject, direction, "vjp", reverse) ||
            check_method(subject, direction, "jvp", forward)) {
          break;
        }
      }
    }
    report_.rules_checked = true;
  }

  std::vector<Move> draw_direction(const Subject& subject, std::span<const Index> elements) {
    std::vector<Move> direction;
    for (const Index element : elements) {
      direction.push_back(
          {element, random_sign() * rng_.uniform(0.5, 1) * subject.scales[element]});
    }
    return direction;
  }

  double random_sign() { return rng_.below(2) == 0 ? -1 : 1; }

  static constexpr std::size_t kinks_followed = 8;

  const Check check_{"check_gradients"};
  const CheckedFunction& function_;
  std::span<const Parameter> parameters_;
  const GradientCheckOptions& options_;
  Rng rng_;
  std::vector<Var> inputs_;
  std::vector<double> outputs_;  // every real output element, at the unmoved inputs
  std::vector<double> weights_;
  std::vector<Var> arriving_;  // the weights, as the gradient of each output
  bool has_nan_output_ = false;
  double largest_slope_ = 0;
  std::size_t kink_limit_ = 0;
  bool left_unresolved_ = false;  // a kink was not narrowed down, so it may hide a wrong slope
  GradientReport report_;
};

}  // namespace

GradientReport check_first_order(const CheckedFunction& function, std::span<const Var> inputs,
                                 std::span<const Parameter> parameters,
                                 const GradientCheckOptions& options, bool needs_rules) {
  return Checker(function, inputs, parameters, options).run(needs_rules);
}

}  // namespace autodiff
