#include "tagger/training/recipe.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tagger {

namespace {

ad::Optimizer make_optimizer(OptimizerKind method, const std::vector<ad::Parameter>& parameters,
                             const ad::OptimizerOptions& options) {
  if (method == OptimizerKind::sgd) return ad::SGD(parameters, options);
  if (method == OptimizerKind::radam) return ad::RAdam(parameters, options);
  return ad::Adam(parameters, options);
}

}  // namespace

void Recipe::check() const {
  if (rate * (decay + table_decay) <= 1) return;
  throw ad::ValueError(
      fmt::format("--rate {} times the sum of --decay {} and --table-decay {} is above 1", rate,
                  decay, table_decay));
}

Recipe Recipe::for_data(Index sentences, Index table_weights) const {
  Recipe fitted = *this;
  if (table_weights_per_batch > 0) {
    fitted.batch_sentences *=
        std::max<Index>((table_weights + table_weights_per_batch / 2) / table_weights_per_batch, 1);
  }
  const Index steps = fitted.steps_per_epoch(sentences);
  fitted.epochs = std::max(epochs, std::min((min_steps + steps - 1) / steps, max_added_epochs));
  if (full_decay_steps > 0 && steps > full_decay_steps) {
    fitted.table_decay *= static_cast<double>(full_decay_steps) / static_cast<double>(steps);
  }
  return fitted;
}

ad::Schedule Recipe::rates(Index steps) const {
  const auto rising = std::min(static_cast<Index>(warmup * static_cast<double>(steps)), steps - 1);
  switch (schedule) {
    case RateSchedule::linear: return ad::schedule::warmup_linear(rate, rising, steps);
    case RateSchedule::cosine: return ad::schedule::cosine(rate, rising, steps);
    case RateSchedule::constant: break;
  }
  return rising == 0 ? ad::Schedule(rate) : ad::schedule::cosine(rate, rising, steps, rate);
}

ad::Optimizer Recipe::optimizer(const std::vector<ad::Parameter>& parameters,
                                const Network& network, Index steps) const {
  const ad::Model& pretrained = network.pretrained_encoder();
  Recipe of_new_layers = *this;
  if (pretrained.defined()) of_new_layers.rate *= new_layer_factor;
  ad::OptimizerOptions options{.rate = of_new_layers.rates(steps),
                               .decay = decay,
                               .clip = clip,
                               .average = average,
                               .lazy_rows = lazy_rows};
  if (method == OptimizerKind::sgd) {
    options.momentum = beta1;
  } else {
    options.beta1 = beta1;
    options.beta2 = beta2;
  }
  ad::Optimizer all = make_optimizer(method, parameters, options);
  if (pretrained.defined()) {
    ad::OptimizerOptions gentle = options;
    gentle.rate = rates(steps);
    all.add_group(pretrained.parameters(), gentle);
  }
  if (table_decay == 0) return all;
  std::vector<ad::Parameter> tables = network.tables();
  std::erase_if(tables, [](const ad::Parameter& table) { return table.frozen(); });
  options.decay = decay + table_decay;
  if (!tables.empty()) all.add_group(tables, options);
  return all;
}

ad::Metadata Recipe::settings() const {
  const auto shown = [](auto value) { return fmt::format("{}", value); };
  return {{"--epochs", shown(epochs)},
          {"--batch-size", shown(batch_sentences)},
          {"--patience", shown(patience)},
          {"--keep-best", shown(keep_best)},
          {"--optimizer", shown(optimizer_names[static_cast<int>(method)])},
          {"--rate", shown(rate)},
          {"--schedule", shown(schedule_names[static_cast<int>(schedule)])},
          {"--warmup", shown(warmup)},
          {"--beta1", shown(beta1)},
          {"--beta2", shown(beta2)},
          {"--decay", shown(decay)},
          {"--table-decay", shown(table_decay)},
          {"--clip", shown(clip)},
          {"--average", shown(average)},
          {"--lazy-rows", shown(lazy_rows)},
          {"--label-smoothing", shown(label_smoothing)},
          {"--joint", shown(joint)},
          {"--word-dropout", shown(word_dropout)},
          {"--rare-dropout", shown(rare_dropout)},
          {"--feature-dropout", shown(feature_dropout)},
          {"--case-dropout", shown(case_dropout)}};
}

}  // namespace tagger
