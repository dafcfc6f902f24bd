#include "tagger/training/presets.hpp"

#include <fmt/core.h>

#include "autodiff/core/error.hpp"

namespace tagger {

std::span<const Preset> presets() {
  // The reference presets are the benchmark's workloads, and never change.
  static const std::array all{
      Preset{.name = "default", .recipe = {.batch_sentences = 32}},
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
