#pragma once

// SGD, Adam and RAdam.

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "autodiff/detail/option.hpp"
#include "autodiff/optim/schedule.hpp"
#include "autodiff/tape/parameter.hpp"

namespace autodiff {

namespace detail {
struct OptimizerAccess;
struct OptimizerState;
enum class Method : std::uint8_t { sgd, adam, radam };

template <>
class Option<Schedule> : public Schedule {
 public:
  using Schedule::Schedule;
  Option(Schedule value) : Schedule(std::move(value)) {}
  Option(Default<double> fallback) : Schedule(fallback.value), given_(false) {}

  [[nodiscard]] bool given() const { return given_; }

 private:
  bool given_ = true;
};
}  // namespace detail

/// Where weight decay enters a step.
enum class DecayMode : std::uint8_t {
  decoupled,  ///< After the update, w *= 1 - rate decay.
  l2,         ///< Before clipping, g += decay w.
};

/// Which norm `OptimizerOptions::clip` limits.
enum class ClipMode : std::uint8_t {
  per_tensor,  ///< That of each parameter's gradient.
  global,      ///< One norm over every parameter that is clipped this way, in all groups.
};

/// The options of SGD, Adam and RAdam. Each Schedule may be a plain number, and reads the
/// optimizer's `steps()`. In the formulas, g is a gradient, m and v are its moments, and t counts
/// its parameter's updates.
struct OptimizerOptions {
  template <class T>
  using Option = detail::Option<T>;

  /// The learning rate.
  Option<Schedule> rate = detail::Default{1e-3};

  /// SGD only: m = momentum m + g, and the step is rate m.
  Option<Schedule> momentum = detail::Default{0.0};

  /// Adam and RAdam only: m = beta1 m + (1 - beta1) g.
  Option<Schedule> beta1 = detail::Default{0.9};
  /// Adam and RAdam only: v = beta2 v + (1 - beta2) g^2.
  Option<Schedule> beta2 = detail::Default{0.999};
  /// Adam and RAdam only: added to sqrt(v), before the bias correction.
  Option<Schedule> epsilon = detail::Default{1e-8};

  /// The weight decay.
  Option<Schedule> decay = detail::Default{0.0};
  /// Whether it shrinks the weights or adds to the gradient.
  Option<DecayMode> decay_mode = detail::Default{DecayMode::decoupled};

  /// The largest norm that a gradient keeps; 0 for no limit.
  Option<Schedule> clip = detail::Default{0.0};
  /// Whether that is each gradient's own norm, or the joint one.
  Option<ClipMode> clip_mode = detail::Default{ClipMode::per_tensor};

  /// After clipping, adds noise of variance noise / (1 + t)^0.55, drawn from `seed`.
  Option<Schedule> noise = detail::Default{0.0};
  Option<std::uint64_t> seed = detail::Default{std::uint64_t{0}};

  /// Keeps a moving average of the weights. Its decay is min(`average_decay`, (1 + t) / (10 + t)).
  Option<bool> average = detail::Default{false};
  Option<Schedule> average_decay = detail::Default{0.9999};

  /// When a gradient comes from row lookups alone, only those rows take the step: the moments and
  /// weights of the others stand still. Faster on large tables, but the results differ.
  Option<bool> lazy_rows = detail::Default{false};
};

/// While it lives, the parameters hold their averages. The raw weights then return, bit for bit.
class [[nodiscard]] AveragesScope {
 public:
  AveragesScope(AveragesScope&&) noexcept = default;
  AveragesScope& operator=(AveragesScope&&) = delete;
  ~AveragesScope();

 private:
  friend class Optimizer;
  explicit AveragesScope(std::shared_ptr<detail::OptimizerState> state)
      : state_(std::move(state)) {}

  std::shared_ptr<detail::OptimizerState> state_;
};

/// A handle to what SGD, Adam and RAdam have in common; any of them may be stored as one. Copies
/// share the state. Options out of range throw ValueError.
class Optimizer {
 public:
  /// Gives parameters options of their own; those not given here are the constructor's. A parameter
  /// that is listed already moves to the new group, and keeps its moments.
  void add_group(const std::vector<Parameter>& parameters, const OptimizerOptions& options);

  /// Updates each parameter that has a gradient and is not frozen, clears all gradients, and
  /// returns the joint norm of those it used, before clipping. The other parameters, with their
  /// moments, averages and counts t, stay as they are. If none is updated, `steps()` does not rise.
  ///
  /// Throws NonFiniteError if a gradient holds NaN or infinity, and StateError if the optimizer has
  /// no parameters. Whatever it throws, nothing has changed: call `zero_grad` to skip the batch.
  double step();

  /// Drops the gradients of all its parameters, without a step.
  void zero_grad();

  /// Moves the moments and averages to that device, and the parameters unless they are there
  /// already. If it throws, nothing has moved.
  void to(Device device);

  /// The number of steps taken.
  [[nodiscard]] Index steps() const;

  /// A copy of a parameter's average, corrected for starting at zero. Before the first update, it
  /// is a copy of the weights.
  [[nodiscard]] Tensor average(const Parameter& parameter) const;

  /// Swaps the averages into all parameters that are not frozen. Throws StateError if no group
  /// keeps averages. Until the scope ends, `step` and `use_averages` throw StateError.
  AveragesScope use_averages();

 protected:
  /// For SGD, Adam and RAdam.
  Optimizer(detail::Method method, const std::vector<Parameter>& parameters,
            const OptimizerOptions& options);

 private:
  friend struct detail::OptimizerAccess;
  [[nodiscard]] detail::OptimizerState& state() const;

  std::shared_ptr<detail::OptimizerState> state_;
};

/// Gradient descent, with momentum if that is given: m = momentum m + g; w -= rate m.
class SGD : public Optimizer {
 public:
  explicit SGD(const std::vector<Parameter>& parameters, const OptimizerOptions& options = {})
      : Optimizer(detail::Method::sgd, parameters, options) {}
};

/// Adam: w -= rate sqrt(1 - beta2^t) / (1 - beta1^t) m / (sqrt(v) + epsilon).
class Adam : public Optimizer {
 public:
  explicit Adam(const std::vector<Parameter>& parameters, const OptimizerOptions& options = {})
      : Optimizer(detail::Method::adam, parameters, options) {}
};

/// Adam with its variance rectified (Liu et al., 2020), which needs no warm-up.
class RAdam : public Optimizer {
 public:
  explicit RAdam(const std::vector<Parameter>& parameters, const OptimizerOptions& options = {})
      : Optimizer(detail::Method::radam, parameters, options) {}
};

}  // namespace autodiff
