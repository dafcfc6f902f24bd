// One step: measure all gradients, work out each parameter's coefficients, update all parameters.
// Everything that can fail comes before the first write.

#include <cmath>

#include "autodiff/optim/optimizer.hpp"
#include "optim/settings.hpp"
#include "optim/state.hpp"
#include "tape/gradient.hpp"

namespace autodiff {
namespace {

using detail::Method;
using detail::OptimizerSlot;
using detail::StepSettings;

thread_local Index calls_of_step = 0;

Tensor allocated(Tensor& moment, const Tensor& weights) {
  if (!moment.defined()) moment = zeros_like(weights);
  return moment;
}

void plan_sgd(UpdateJob& job, OptimizerSlot& slot, const StepSettings& settings) {
  job.rate = settings.rate;
  job.beta1 = settings.momentum;
  if (settings.momentum != 0 || slot.m.defined()) job.m = allocated(slot.m, job.gradient.weights);
}

void plan_adam(UpdateJob& job, OptimizerSlot& slot, const StepSettings& settings, bool rectify) {
  job.m = allocated(slot.m, job.gradient.weights);
  job.v = allocated(slot.v, job.gradient.weights);
  job.beta1 = settings.beta1;
  job.gain = 1 - settings.beta1;
  job.beta2 = settings.beta2;
  job.epsilon = settings.epsilon;

  const auto t = static_cast<double>(slot.updates + 1);
  const double beta2_power = std::pow(settings.beta2, t);
  job.rate = settings.rate / (1 - std::pow(settings.beta1, t));
  if (rectify) {
    // rho is the length of the simple average that v resembles. While it is short, v goes unused.
    const double limit = 2 / (1 - settings.beta2) - 1;
    const double rho = limit - 2 * t * beta2_power / (1 - beta2_power);
    if (rho < 5) return;
    job.rate *= std::sqrt((rho - 4) * (rho - 2) * limit / ((limit - 4) * (limit - 2) * rho));
  }
  job.rate *= std::sqrt(1 - beta2_power);
  job.adaptive = true;
}

class Step {
 public:
  explicit Step(detail::OptimizerState& state) : state_(state), check_(state.name()) {
    if (state.averages_in_use) check_.fail<StateError>("cannot step while the averages are in use");
    if (state.slots.empty()) check_.fail<StateError>("it has no parameters to train");
    for (OptimizerSlot& slot : state.slots) {
      if (slot.parameter.has_grad() && !slot.parameter.frozen()) slots_.push_back(&slot);
    }
  }

  /// Returns the joint norm of the gradients.
  double run() {
    if (slots_.empty()) return 0;
    const auto& backend = kernels<UpdateKernels>(slots_.front()->parameter.value().device());
    for (const auto& group : state_.groups) {
      settings_.emplace_back(check_, group.options, state_.steps);
    }

    std::vector<UpdateJob> jobs;
    jobs.reserve(slots_.size());
    for (const OptimizerSlot* slot : slots_) {
      check_devices(*slot);
      jobs.push_back({.gradient = terms(*slot)});
    }
    std::vector<GradientNorm> norms(jobs.size());
    backend.measure(jobs, norms);

    GradientNorm total, global;
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      if (!norms[i].is_finite()) refuse(*slots_[i]);
      total.join(norms[i]);
      if (clips_globally(*slots_[i])) global.join(norms[i]);
    }
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      plan(jobs[i], *slots_[i], clips_globally(*slots_[i]) ? global : norms[i]);
    }
    backend.step(jobs);

    for (OptimizerSlot* slot : slots_) {
      if (options(*slot).average) slot->average.commit(next_average_decay(*slot));
      ++slot->updates;
    }
    ++state_.steps;
    return total.value();
  }

 private:
  [[nodiscard]] const OptimizerOptions& options(const OptimizerSlot& slot) const {
    return state_.groups[slot.group].options;
  }

  [[nodiscard]] bool clips_globally(const OptimizerSlot& slot) const {
    return options(slot).clip_mode == ClipMode::global;
  }

  [[nodiscard]] double next_average_decay(const OptimizerSlot& slot) const {
    return average_decay(slot.updates + 1, settings_[slot.group].average_decay);
  }

  [[nodiscard]] std::size_t position(const OptimizerSlot& slot) const {
    return &slot - state_.slots.data();
  }

  void check_devices(const OptimizerSlot& slot) const {
    const Tensor& weights = slot.parameter.value();
    check_.same_device("a parameter", weights, slots_.front()->parameter.value());
    check_.same_device("a gradient", detail::ParameterAccess::gradient(slot.parameter).sum(),
                       weights);
    for (const Tensor* kept : {&slot.m, &slot.v, &slot.average.values}) {
      if (!kept->defined() || kept->device() == weights.device()) continue;
      check_.fail<DeviceError>("its state is on {} but the parameters are on {}; move it with to()",
                               kept->device(), weights.device());
    }
  }

  [[nodiscard]] GradientTerms terms(const OptimizerSlot& slot) const {
    const detail::Gradient& gradient = detail::ParameterAccess::gradient(slot.parameter);
    return {.sum = gradient.sum(),
            .weights = slot.parameter.value(),
            .l2 = options(slot).decay_mode == DecayMode::l2 ? settings_[slot.group].decay : 0,
            .sparse = gradient.is_sparse(),
            .rows = gradient.rows(),
            .row_marks = gradient.row_marks(),
            .device_marks = gradient.device_marks(),
            .lazy = (gradient.is_sparse() || gradient.device_marks().defined()) &&
                    options(slot).lazy_rows};
  }

  [[noreturn]] void refuse(const OptimizerSlot& slot) const {
    const std::string& name = slot.parameter.name();
    check_.fail<NonFiniteError>(
        "the gradient of parameter {} holds NaN or infinity at step {}; nothing was updated",
        name.empty() ? std::to_string(position(slot)) : "'" + name + "'", state_.steps);
  }

  void plan(UpdateJob& job, OptimizerSlot& slot, GradientNorm norm) const {
    const OptimizerOptions& group = options(slot);
    const StepSettings& settings = settings_[slot.group];
    const Index t = slot.updates + 1;
    job.dither = dither_at(t);
    if (settings.clip != 0) job.scale = norm.clip_scale(settings.clip);
    if (settings.noise != 0) {
      job.noise = noise_deviation(settings.noise, t);
      job.rng = Rng(group.seed).fork(position(slot)).fork(t).split();
    }
    if (state_.method == Method::sgd) {
      plan_sgd(job, slot, settings);
    } else {
      plan_adam(job, slot, settings, state_.method == Method::radam);
    }
    if (group.decay_mode == DecayMode::decoupled) job.shrink = settings.rate * settings.decay;
    if (group.average) {
      slot.average.prepare(job, next_average_decay(slot));
    } else {
      slot.average = {};  // left over from an earlier group, and about to go stale
    }
  }

  detail::OptimizerState& state_;
  Check check_;
  std::vector<OptimizerSlot*> slots_;
  std::vector<StepSettings> settings_;
};

}  // namespace

Index detail::step_calls() { return calls_of_step; }
void detail::count_step_call() { ++calls_of_step; }

double Optimizer::step() {
  detail::count_step_call();
  const double norm = Step(state()).run();
  zero_grad();
  return norm;
}

}  // namespace autodiff
