#pragma once

#include <span>
#include <string_view>

#include "autodiff/optim/optimizer.hpp"
#include "tagger/model/network.hpp"

namespace tagger {

/// A network, and how to train it.
struct Preset {
  std::string_view name;
  Architecture architecture;
  Index epochs = 10;
  Index batch_sentences = 64;
  double rate = 1e-3;
  double decay = 0.01;
  double clip = 1;

  [[nodiscard]] autodiff::OptimizerOptions optimizer() const {
    return {.rate = rate, .decay = decay, .clip = clip, .average = true};
  }
};

/// The first is the default.
std::span<const Preset> presets();

/// Throws ValueError if there is none of that name.
const Preset& preset_named(std::string_view name);

}  // namespace tagger
