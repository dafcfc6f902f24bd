#include "optim/settings.hpp"

#include "ops/interval.hpp"

namespace autodiff::detail {

StepSettings::StepSettings(const Check& check, const OptimizerOptions& options, Index step)
    : rate(require::non_negative(check, "rate", options.rate(step))),
      momentum(require::below_one(check, "momentum", options.momentum(step))),
      beta1(require::below_one(check, "beta1", options.beta1(step))),
      beta2(require::below_one(check, "beta2", options.beta2(step))),
      epsilon(require::positive(check, "epsilon", options.epsilon(step))),
      decay(require::non_negative(check, "decay", options.decay(step))),
      clip(require::non_negative(check, "clip", options.clip(step))),
      noise(require::non_negative(check, "noise", options.noise(step))),
      average_decay(require::up_to_one(check, "average_decay", options.average_decay(step))) {
  if (options.decay_mode == DecayMode::decoupled && rate * decay > 1) {
    check.fail<ValueError>("rate {} times decay {} is above 1, and would flip the weights' signs",
                           rate, decay);
  }
}

void check_options_apply(const Check& check, Method method, const OptimizerOptions& options) {
  const OptimizerOptions defaults;
  const auto refuse = [&](std::string_view name, auto option) {
    if (to_string(options.*option) == to_string(defaults.*option)) return;
    check.fail<ValueError>("{} is an option of {}", name,
                           method == Method::sgd ? "Adam and RAdam" : "SGD; set beta1 instead");
  };
  if (method != Method::sgd) return refuse("momentum", &OptimizerOptions::momentum);
  refuse("beta1", &OptimizerOptions::beta1);
  refuse("beta2", &OptimizerOptions::beta2);
  refuse("epsilon", &OptimizerOptions::epsilon);
}

}  // namespace autodiff::detail
