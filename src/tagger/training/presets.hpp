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
};

/// The first is the default.
std::span<const Preset> presets();

/// Throws ValueError if there is none of that name.
const Preset& preset_named(std::string_view name);

}  // namespace tagger
