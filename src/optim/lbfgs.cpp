// The weights that move are laid end to end as one float64 vector, on their own device.

#include "autodiff/optim/lbfgs.hpp"

#include <algorithm>
#include <cmath>
#include <ostream>

#include "autodiff/ops/accumulate.hpp"
#include "autodiff/ops/activation.hpp"
#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/matmul.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "autodiff/ops/reduce.hpp"
#include "ops/check.hpp"
#include "optim/lbfgs_state.hpp"
#include "optim/line_search.hpp"
#include "optim/state.hpp"

namespace autodiff {
namespace {

using detail::LBFGSState;
using detail::LinePoint;

constexpr Check lbfgs_check("LBFGS");

double inner_product(const Tensor& a, const Tensor& b) { return matmul(a, b).item(); }
double largest_size(const Tensor& x) { return max(abs(Var(x))).item(); }

// -H g, where H is the inverse Hessian that the pairs suggest: the two-loop recursion.
Tensor descent_direction(const std::vector<LBFGSState::Pair>& pairs, const Tensor& gradient) {
  if (pairs.empty()) {
    const Tensor scaled = gradient / largest_size(gradient);  // so that no square overflows
    return scaled / -std::sqrt(inner_product(scaled, scaled));
  }
  Tensor q = -gradient;
  std::vector<double> curvatures(pairs.size());
  std::vector<double> shares(pairs.size());
  for (std::size_t i = pairs.size(); i-- > 0;) {
    curvatures[i] = inner_product(pairs[i].s, pairs[i].y);
    shares[i] = inner_product(pairs[i].s, q) / curvatures[i];
    AccumulateOps::accumulate(pairs[i].y, add_to(q), -shares[i]);
  }
  q = q * (curvatures.back() / inner_product(pairs.back().y, pairs.back().y));
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const double correction = shares[i] - inner_product(pairs[i].y, q) / curvatures[i];
    AccumulateOps::accumulate(pairs[i].s, add_to(q), correction);
  }
  return q;
}

/// One call of `minimize` or `step`.
class Descent {
 public:
  Descent(LBFGSState& state, const LBFGS::Loss& loss) : state_(state), loss_(loss) {
    detail::count_step_call();
    std::string moving;
    for (const Parameter& parameter : state.parameters) {
      const bool moves = !parameter.frozen() && parameter.value().size() > 0;
      moving += moves ? '1' : '0';
      if (!moves) continue;
      parameters_.push_back(parameter);
      lbfgs_check.same_device("a parameter", parameter.value(), parameters_.front().value());
      note_precision(parameter.value().dtype());
    }
    if (parameters_.empty()) lbfgs_check.fail<StateError>("it has no parameters to train");
    if (std::exchange(state.moving, moving) != moving) state.pairs.clear();
    x_ = weights();
    for (auto& pair : state.pairs) pair = {pair.s.to(x_.device()), pair.y.to(x_.device())};
  }

  LBFGSResult run(Index iterations) {
    here_ = evaluate();
    result_.gradient = largest_size(here_.gradient);
    if (!std::isfinite(here_.loss) || !std::isfinite(result_.gradient)) {
      lbfgs_check.fail<NonFiniteError>(
          "{} is NaN or infinite at the start; a Tape with .check_finite names the op",
          std::isfinite(here_.loss) ? "the gradient" : "the loss");
    }
    const auto is_flat = [&] { return result_.gradient <= state_.options.gradient_tolerance; };
    try {
      while (!is_flat() && result_.stop == LBFGSStop::iteration_limit &&
             result_.iterations < iterations) {
        result_.stop = iterate();
      }
    } catch (...) {
      move_to(x_);
      throw;
    }
    if (is_flat()) result_.stop = LBFGSStop::small_gradient;
    result_.loss = here_.loss;
    return result_;
  }

 private:
  // Returns `iteration_limit` if there is no other reason to stop.
  LBFGSStop iterate() {
    const Tensor direction = descent_direction(state_.pairs, here_.gradient);
    const LinePoint start{0, here_.loss, inner_product(here_.gradient, direction), here_.gradient};
    detail::LineSearch found{start};
    if (std::isfinite(start.slope) && start.slope < 0) {
      found = search_line([&](double step) { return try_step(direction, step); }, start,
                          4 * epsilon_ * std::abs(start.loss), state_.options);
    }
    if (found.best.step > 0) {
      accept(direction, found.best);
      // A step that was cut short, as by NaN beyond it, says nothing of convergence.
      const bool small =
          start.loss - here_.loss <= state_.options.loss_tolerance * std::abs(here_.loss) &&
          std::abs(here_.slope) <= -state_.options.curvature * start.slope;
      return small ? LBFGSStop::small_change : LBFGSStop::iteration_limit;
    }
    move_to(x_);
    if (!state_.pairs.empty()) {  // they may mislead, so the plain gradient gets a try
      state_.pairs.clear();
      return LBFGSStop::iteration_limit;
    }
    // Rounding is to blame if the slope turns so soon that the loss or the weights hardly change.
    const double slight = std::sqrt(epsilon_);
    const bool settled = found.turn * -start.slope <= slight * std::abs(start.loss) ||
                         found.turn * largest_size(direction) <= slight * largest_size(x_);
    return settled ? LBFGSStop::small_change : LBFGSStop::no_descent;
  }

  LinePoint try_step(const Tensor& direction, double step) {
    move_to(x_ + direction * step);
    try {
      const LinePoint point = evaluate();
      return {step, point.loss, inner_product(point.gradient, direction), point.gradient};
    } catch (const NonFiniteError&) {
      return {step, INFINITY, 0, {}};
    } catch (const SingularError&) {
      return {step, INFINITY, 0, {}};
    }
  }

  void accept(const Tensor& direction, const LinePoint& point) {
    move_to(x_ + direction * point.step);
    const Tensor x = weights();  // as their own types have rounded them
    const LBFGSState::Pair pair{x - x_, point.gradient - here_.gradient};
    // Only positive curvature keeps H positive definite.
    if (inner_product(pair.s, pair.y) > 0) state_.pairs.push_back(pair);
    const Index excess = std::ssize(state_.pairs) - state_.options.history;
    if (excess > 0) state_.pairs.erase(state_.pairs.begin(), state_.pairs.begin() + excess);
    x_ = x;
    here_ = point;
    result_.gradient = largest_size(point.gradient);
    ++result_.iterations;
    ++state_.steps;
  }

  LinePoint evaluate() {
    ++result_.evaluations;
    Tape tape(Mode::evaluate);
    const Var loss = loss_(tape);
    lbfgs_check.real("the loss", loss.value());
    if (loss.value().size() != 1) {
      lbfgs_check.fail<ShapeError>("the loss is {}; reduce it to one element", loss.shape());
    }
    if (!loss.tracked()) lbfgs_check.fail<StateError>("the loss does not depend on any parameter");
    note_precision(loss.dtype());
    Gradients gradients;
    tape.backward(loss, {.into = &gradients});
    return {0, loss.item(), 0, joined([&](const Parameter& each) { return gradients.grad(each); })};
  }

  [[nodiscard]] Tensor joined(FunctionRef<Tensor(const Parameter&)> part_of) const {
    std::vector<Tensor> parts;
    parts.reserve(parameters_.size());
    for (const Parameter& parameter : parameters_) {
      parts.push_back(part_of(parameter).to(DType::f64).reshape({parameter.value().size()}));
    }
    return RearrangeOps::concat(parts);
  }

  [[nodiscard]] Tensor weights() const {
    return joined([](const Parameter& each) { return each.value().clone(); });
  }

  void move_to(const Tensor& x) const {
    Index begin = 0;
    for (const Parameter& parameter : parameters_) {
      const Tensor& old = parameter.value();
      parameter.assign(x.rows(begin, begin + old.size()).reshape(old.shape()).to(old.dtype()));
      begin += old.size();
    }
  }

  void note_precision(DType dtype) {
    if (dtype == DType::f32) epsilon_ = std::numeric_limits<float>::epsilon();
  }

  LBFGSState& state_;
  const LBFGS::Loss& loss_;
  std::vector<Parameter> parameters_;  // those that move
  double epsilon_ = std::numeric_limits<double>::epsilon();
  Tensor x_;  // the weights after the last whole step
  LinePoint here_;
  LBFGSResult result_;
};

}  // namespace

LBFGSState& LBFGSState::of(const LBFGS& optimizer) {
  if (!optimizer.state_) lbfgs_check.fail<StateError>("the optimizer has been moved from");
  return *optimizer.state_;
}

LBFGS::LBFGS(const std::vector<Parameter>& parameters, const LBFGSOptions& options)
    : state_(std::make_shared<LBFGSState>()) {
  lbfgs_check.at_least("max_iterations", options.max_iterations, 1);
  if (options.history < 1 || options.history > LBFGSState::most_history) {
    lbfgs_check.fail<ValueError>("history must be from 1 to {}, not {}", LBFGSState::most_history,
                                 options.history);
  }
  if (!(options.gradient_tolerance >= 0 && options.loss_tolerance >= 0)) {
    lbfgs_check.fail<ValueError>("a tolerance must be at least 0");
  }
  if (!(0 < options.decrease && options.decrease < options.curvature && options.curvature < 1)) {
    lbfgs_check.fail<ValueError>("it needs 0 < decrease < curvature < 1, but they are {} and {}",
                                 options.decrease, options.curvature);
  }
  state_->options = options;
  for (const Parameter& parameter : parameters) {
    if (!parameter.defined()) lbfgs_check.fail<StateError>("a parameter is undefined");
    if (std::ranges::count(state_->parameters, parameter) > 0) continue;
    state_->parameters.push_back(parameter);
    state_->moving += '0';
  }
}

LBFGSResult LBFGS::minimize(const Loss& loss) {
  LBFGSState& state = LBFGSState::of(*this);
  return Descent(state, loss).run(state.options.max_iterations);
}

LBFGSResult LBFGS::step(const Loss& loss) { return Descent(LBFGSState::of(*this), loss).run(1); }

Index LBFGS::steps() const { return LBFGSState::of(*this).steps; }

std::pair<Tensor, LBFGSResult> LBFGS::minimize(const std::function<Var(const Var&)>& function,
                                               const Tensor& start, const LBFGSOptions& options) {
  const Parameter x(start);
  const LBFGSResult result =
      LBFGS({x}, options).minimize([&](Tape& tape) { return function(tape.parameter(x)); });
  return {x.value(), result};
}

std::string to_string(const LBFGSResult& result) {
  constexpr std::array reasons{
      "converged, as the gradient is small", "converged, as the loss has stopped changing",
      "not converged, at the limit of iterations", "not converged, as no step lowers the loss"};
  return fmt::format("{}: loss {:.6g}, gradient {:.2g}, {} iterations, {} evaluations",
                     reasons.at(static_cast<std::size_t>(result.stop)), result.loss,
                     result.gradient, result.iterations, result.evaluations);
}

std::ostream& operator<<(std::ostream& stream, const LBFGSResult& result) {
  return stream << to_string(result);
}

}  // namespace autodiff
