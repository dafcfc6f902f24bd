#pragma once

#include <span>
#include <string_view>

#include "tagger/model/architecture.hpp"
#include "tagger/training/recipe.hpp"

namespace tagger {

/// A network, and how to train it.
struct Preset {
  bool operator==(const Preset&) const = default;

  std::string_view name;
  Architecture architecture;
  Recipe recipe;
  bool splits = false;  ///< Whether a splitter is learnt too, from data that shows its spacing.
  Index splitter_epochs = 1;  ///< How many it takes before each of the tagger's.
};

/// The first is the default.
std::span<const Preset> presets();

/// For fine-tuning an encoder. It goes with `--pretrained`, and is not among `presets()`.
Preset pretrained_preset();

/// Larger encoders bear smaller rates.
double fine_tuning_rate(const autodiff::pretrained::Config& config);

/// The default preset is too narrow for several columns, and is given more room and time.
Preset for_several_columns(Preset preset);

/// The splitter's. It follows the tagger's epochs and batch size, its choice of SGD, and a lack of
/// dropout.
Preset splitter_preset(const Preset& of_tagger);

/// Throws ValueError if there is none of that name.
const Preset& preset_named(std::string_view name);

}  // namespace tagger
