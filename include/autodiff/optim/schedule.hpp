#pragma once

// Numbers that change with the step.

#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "autodiff/core/dtype.hpp"
#include "autodiff/core/error.hpp"

namespace autodiff {

/// A number that depends on the step, counted from 0. Numbers and functions of an Index convert.
class Schedule {
 public:
  /// The same value at every step.
  template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
  Schedule(Number value) : constant_(static_cast<double>(value)) {}

  template <class Function, std::enable_if_t<!std::is_base_of_v<Schedule, Function> &&
                                                 std::is_invocable_r_v<double, Function, Index>,
                                             int> = 0>
  /// Calls `function(step)`. The description is what `to_string` gives.
  Schedule(Function function, std::string description = "custom")
      : function_(std::move(function)), description_(std::move(description)) {}

  /// The value at a step. Throws ValueError if the step is negative.
  double operator()(Index step) const;

  friend std::string to_string(const Schedule& schedule);

 private:
  double constant_ = 0;
  std::function<double(Index)> function_;
  std::string description_;
};

/// The number, or the call that made the schedule: "decaying(0.001, 0.5)".
std::string to_string(const Schedule& schedule);

/// The usual schedules. In the formulas, s is the step. Arguments out of range throw ValueError.
namespace schedule {

/// `value` at every step.
Schedule constant(double value);

/// `value` while s < steps, then next(s).
Schedule constant_then(double value, Index steps, Schedule next);

/// values[s]. A step past the last throws ValueError.
Schedule listed(std::vector<double> values);

/// start / (1 + decay s).
Schedule decaying(double start, double decay);

/// start factor^s, held at `stop` once it gets there.
Schedule compounding(double start, double stop, double factor);

/// A line from 0 up to `peak` at step `warmup`, and another down to 0 at step `total`.
Schedule warmup_linear(double peak, Index warmup, Index total);

/// A line from 0 up to `peak` at step `warmup`, then half a cosine down to `last` at step `total`.
Schedule cosine(double peak, Index warmup, Index total, double last = 0);

/// Up from near peak / ratio over the first `cut_fraction` of the steps, and back down over the
/// rest; never below 0.
Schedule slanted_triangular(double peak, Index steps, double cut_fraction = 0.1, double ratio = 32);

/// From `low` to `high` in `period` steps and back in as many, for ever.
Schedule cyclic_triangular(double low, double high, Index period);

/// inner(s) scale^k, where k rises after `patience` scores in a row without a new best. Copies,
/// such as the one that an optimizer holds, share the scores.
class Plateau : public Schedule {
 public:
  /// What the scores so far have left.
  struct State {
    double best = -std::numeric_limits<double>::infinity();  ///< The highest score.
    Index stalls = 0;      ///< Scores since the best, or since the last reduction.
    Index reductions = 0;  ///< k.
  };

  /// Records a score, as after each epoch. Higher is better, so negate a loss. NaN is never a best.
  void report(double score) const;

  /// The whole state, to store and to restore.
  [[nodiscard]] State& state() const { return *state_; }

 private:
  friend Plateau plateau(Index patience, double scale, Schedule inner);
  Plateau(Schedule scaled, Index patience, std::shared_ptr<State> state)
      : Schedule(std::move(scaled)), patience_(patience), state_(std::move(state)) {}

  Index patience_;
  std::shared_ptr<State> state_;
};

/// Multiplies `inner` by `scale` whenever `patience` scores in a row set no new best.
Plateau plateau(Index patience, double scale, Schedule inner);

}  // namespace schedule
}  // namespace autodiff
