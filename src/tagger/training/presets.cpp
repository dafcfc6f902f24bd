#include "tagger/training/presets.hpp"

#include <fmt/core.h>

#include <algorithm>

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
  return {.name = "default",
          .architecture = {.tables = parse_tables(tables),
                           .depth = 3,
                           .dropout = 0.25,
                           .crf = true,
                           .plain_quotes = true},
          .recipe = {.epochs = 8,
                     .min_steps = 2000,
                     .batch_sentences = 32,
                     .table_weights_per_batch = 6'000'000,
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
                     .case_dropout = 0.05},
          .splits = true};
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
  // The benchmark depends on the reference presets, and a checkpoint on its preset's values. So a
  // change needs a new checkpoint format, with the old values for runs that have the old one.
  static const std::array all{
      default_preset(),
      accurate_preset(),
      Preset{.name = "reference-cnn"},
      Preset{.name = "reference-bilstm", .architecture = {.encoder = Encoder::lstm, .depth = 2}},
      Preset{.name = "reference-transformer",
             .architecture = {.encoder = Encoder::transformer, .hidden = 384, .heads = 4}},
      Preset{.name = "bigru",
             .architecture = {.encoder = Encoder::gru, .depth = 2, .plain_quotes = true},
             .splits = true},
      Preset{.name = "birnn",
             .architecture = {.encoder = Encoder::rnn, .depth = 2, .plain_quotes = true},
             .splits = true},
  };
  return all;
}

// The tables tell the encoder where words start, and the case that it may not see.
Preset pretrained_preset() {
  return {.name = "pretrained",
          .architecture = {.tables = parse_tables(
                               "shape+prefix1+lower-suffix1+lower-suffix2+lower-suffix3:64"),
                           .encoder = Encoder::pretrained,
                           .plain_quotes = true},
          .recipe = {.epochs = 3,
                     .min_steps = 500,
                     .batch_sentences = 32,
                     .rate = 1e-4,
                     .rate_by_size = true,
                     .schedule = RateSchedule::linear,
                     .warmup = 0.1,
                     .average = false,
                     .joint = 0.5,
                     .rare_dropout = 1},
          .splits = true,
          .splitter_epochs = 3};
}

double fine_tuning_rate(const autodiff::pretrained::Config& config) {
  return std::min(5e-4, 0.7 / static_cast<double>(config.width * config.layers));
}

Preset for_several_columns(Preset preset) {
  if (preset.name != "default") return preset;
  preset.architecture.width = 128;
  preset.recipe.epochs = 10;
  preset.recipe.decay = 0.03;
  preset.recipe.label_smoothing = 0;
  return preset;
}

Preset splitter_preset(const Preset& of_tagger) {
  constexpr std::string_view piece_tables =
      "lower:32,"
      "lower-suffix1+lower-suffix2+lower-suffix3+prefix1+lower-prefix2+lower-prefix3:32,"
      "shape+space+pairing:32";
  Preset preset{.name = "splitter",
                .architecture = {.tables = parse_tables(piece_tables),
                                 .width = 48,
                                 .mix_pieces = 2,
                                 .pieces = 2,
                                 .depth = 4,
                                 .dropout = 0.2,
                                 .plain_quotes = true},
                .recipe = {.rate = 0.005,
                           .schedule = RateSchedule::linear,
                           .warmup = 0.02,
                           .beta2 = 0.99,
                           .decay = 0.1,
                           .table_decay = 3,
                           .full_decay_steps = 400,
                           .joint = 0.5,
                           .word_dropout = 0.08,
                           .rare_dropout = 2,
                           .feature_dropout = 0.02,
                           .case_dropout = 0.05}};
  Recipe& recipe = preset.recipe;
  recipe.epochs = of_tagger.recipe.epochs * of_tagger.splitter_epochs;
  recipe.batch_sentences = of_tagger.recipe.batch_sentences;
  if (of_tagger.recipe.method == OptimizerKind::sgd) {
    recipe.method = OptimizerKind::sgd;
    recipe.rate = of_tagger.recipe.rate;
    recipe.decay = recipe.table_decay = 0;
  }
  // A run without dropout draws nothing by rank, so it can be compared across numbers of ranks.
  if (of_tagger.architecture.dropout == 0) {
    preset.architecture.dropout = 0;
    recipe.word_dropout = recipe.rare_dropout = recipe.feature_dropout = recipe.case_dropout = 0;
  }
  return preset;
}

const Preset& preset_named(std::string_view name) {
  for (const Preset& preset : presets()) {
    if (preset.name == name) return preset;
  }
  throw autodiff::ValueError(fmt::format("there is no preset '{}'", name));
}

}  // namespace tagger
