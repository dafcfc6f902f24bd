#include "tagger/training/presets.hpp"

#include <fmt/core.h>

#include "autodiff/core/error.hpp"

namespace tagger {

namespace {

constexpr std::string_view tables =
    "lower+form:96,"
    "lower-suffix1+lower-suffix2+lower-suffix3+lower-suffix4+lower-suffix5+last-part:64,"
    "prefix1+lower-prefix2+lower-prefix3+lower-prefix4+first-part:48,"
    "ngrams3+ngrams4:48,"
    "shape:32";

Preset default_preset() {
  return {
      .name = "default",
      .architecture = {.tables = parse_tables(tables), .depth = 3, .dropout = 0.25, .crf = true},
      .recipe = {.epochs = 8,
                 .min_steps = 2000,
                 .batch_sentences = 32,
                 .keep_best = true,
                 .rate = 0.005,
                 .schedule = RateSchedule::linear,
                 .warmup = 0.02,
                 .beta2 = 0.99,
                 .decay = 0.1,
                 .table_decay = 3,
                 .full_decay_steps = 400,
                 .label_smoothing = 0.1,
                 .joint = 0.5,
                 .word_dropout = 0.02,
                 .rare_dropout = 1,
                 .feature_dropout = 0.1,
                 .case_dropout = 0.05}};
}

Preset accurate_preset() {
  Preset preset = default_preset();
  preset.name = "accurate";
  Architecture& network = preset.architecture;
  network.width = 160;
  network.convolutions = 1;
  network.encoder = Encoder::lstm;
  network.depth = 1;
  network.hidden = 160;
  network.dropout = 0.3;
  network.recurrent_dropout = 0.3;
  Recipe& recipe = preset.recipe;
  recipe.epochs = 20;
  recipe.batch_sentences = 48;
  recipe.rate = 0.004;
  recipe.table_decay = 4;
  recipe.full_decay_steps = 270;
  recipe.joint = 1;
  return preset;
}

}  // namespace

std::span<const Preset> presets() {
  // Checkpoints and the benchmark depend on these values. A better recipe needs a new name.
  static const std::array all{
      default_preset(),
      accurate_preset(),
      Preset{.name = "reference-cnn"},
      Preset{.name = "reference-bilstm", .architecture = {.encoder = Encoder::lstm, .depth = 2}},
      Preset{.name = "reference-transformer",
             .architecture = {.encoder = Encoder::transformer, .hidden = 384, .heads = 4}},
      Preset{.name = "bigru", .architecture = {.encoder = Encoder::gru, .depth = 2}},
      Preset{.name = "birnn", .architecture = {.encoder = Encoder::rnn, .depth = 2}},
  };
  return all;
}

const Preset& preset_named(std::string_view name) {
  for (const Preset& preset : presets()) {
    if (preset.name == name) return preset;
  }
  throw autodiff::ValueError(fmt::format("there is no preset '{}'", name));
}

}  // namespace tagger
