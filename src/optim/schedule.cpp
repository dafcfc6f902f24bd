#include "autodiff/optim/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/join.hpp"
#include "ops/interval.hpp"

namespace autodiff {

double Schedule::operator()(Index step) const {
  Check("schedule").at_least("the step", step, 0);
  return function_ ? function_(step) : constant_;
}

std::string to_string(const Schedule& schedule) {
  return schedule.function_ ? schedule.description_ : fmt::format("{}", schedule.constant_);
}

namespace schedule {
namespace {

double real(Index count) { return static_cast<double>(count); }

void check_warmup(const Check& check, double peak, Index warmup, Index total) {
  require::finite(check, "peak", peak);
  check.at_least("warmup", warmup, 0);
  check.at_least("total", total, warmup);
}

}  // namespace

Schedule constant(double value) { return require::finite(Check("constant"), "value", value); }

Schedule constant_then(double value, Index steps, Schedule next) {
  const Check check("constant_then");
  require::finite(check, "value", value);
  check.at_least("steps", steps, 0);
  std::string description = fmt::format("constant_then({}, {}, {})", value, steps, to_string(next));
  return {[=, next = std::move(next)](Index s) { return s < steps ? value : next(s); },
          std::move(description)};
}

Schedule listed(std::vector<double> values) {
  for (const double value : values) require::finite(Check("listed"), "each value", value);
  std::string description = fmt::format("listed({})", join_text(values, ", "));
  return {[values = std::move(values)](Index s) {
            if (s >= std::ssize(values)) {
              fail<ValueError>("listed: the schedule ends after {} steps", values.size());
            }
            return values[s];
          },
          std::move(description)};
}

Schedule decaying(double start, double decay) {
  const Check check("decaying");
  require::finite(check, "start", start);
  require::non_negative(check, "decay", decay);
  return {[=](Index s) { return start / (1 + decay * real(s)); },
          fmt::format("decaying({}, {})", start, decay)};
}

Schedule compounding(double start, double stop, double factor) {
  const Check check("compounding");
  require::positive(check, "start", start);
  require::non_negative(check, "stop", stop);
  require::positive(check, "factor", factor);
  if ((stop - start) * (factor - 1) < 0) {
    check.fail<ValueError>("a factor of {} leads from {} away from {}", factor, start, stop);
  }
  return {[=](Index s) {
            return std::clamp(start * std::pow(factor, real(s)), std::min(start, stop),
                              std::max(start, stop));
          },
          fmt::format("compounding({}, {}, {})", start, stop, factor)};
}

Schedule warmup_linear(double peak, Index warmup, Index total) {
  check_warmup(Check("warmup_linear"), peak, warmup, total);
  return {[=](Index s) {
            if (s < warmup) return peak * real(s) / real(warmup);
            return s < total ? peak * real(total - s) / real(total - warmup) : 0;
          },
          fmt::format("warmup_linear({}, {}, {})", peak, warmup, total)};
}

Schedule cosine(double peak, Index warmup, Index total, double last) {
  const Check check("cosine");
  check_warmup(check, peak, warmup, total);
  require::finite(check, "last", last);
  return {[=](Index s) {
            if (s < warmup) return peak * real(s) / real(warmup);
            if (s >= total) return last;
            const double angle = std::numbers::pi * real(s - warmup) / real(total - warmup);
            return std::lerp(last, peak, (1 + std::cos(angle)) / 2);
          },
          fmt::format("cosine({}, {}, {}, {})", peak, warmup, total, last)};
}

Schedule slanted_triangular(double peak, Index steps, double cut_fraction, double ratio) {
  const Check check("slanted_triangular");
  require::finite(check, "peak", peak);
  require::fraction(check, "cut_fraction", cut_fraction);
  require::positive(check, "ratio", ratio);
  const double cut = std::floor(real(steps) * cut_fraction);
  if (cut < 1) check.fail<ValueError>("{} of {} steps is less than one", cut_fraction, steps);
  return {[=](Index s) {
            const double u = real(s) + 1;
            const double p = u < cut ? u / cut : 1 - (u - cut) / (cut * (1 / cut_fraction - 1));
            // The line goes on past the last step, but a rate must not turn negative.
            return peak * std::max(0.0, 1 + p * (ratio - 1)) / ratio;
          },
          fmt::format("slanted_triangular({}, {}, {}, {})", peak, steps, cut_fraction, ratio)};
}

Schedule cyclic_triangular(double low, double high, Index period) {
  const Check check("cyclic_triangular");
  require::finite(check, "low", low);
  require::non_negative(check, "high - low", high - low);
  check.at_least("period", period, 1);
  return {[=](Index s) {
            const double phase = std::fmod(real(s) + 1, 2 * real(period)) / real(period);
            return std::lerp(high, low, std::abs(phase - 1));
          },
          fmt::format("cyclic_triangular({}, {}, {})", low, high, period)};
}

Plateau plateau(Index patience, double scale, Schedule inner) {
  const Check check("plateau");
  check.at_least("patience", patience, 1);
  require::positive(check, "scale", scale);
  const auto state = std::make_shared<Plateau::State>();
  std::string description = fmt::format("plateau({}, {}, {})", patience, scale, to_string(inner));
  Schedule scaled([=, inner = std::move(inner)](
                      Index s) { return inner(s) * std::pow(scale, real(state->reductions)); },
                  std::move(description));
  return {std::move(scaled), patience, state};
}

void Plateau::report(double score) const {
  if (score > state_->best) {
    state_->best = score;
    state_->stalls = 0;
  } else if (++state_->stalls >= patience_) {
    ++state_->reductions;
    state_->stalls = 0;
  }
}

}  // namespace schedule
}  // namespace autodiff
