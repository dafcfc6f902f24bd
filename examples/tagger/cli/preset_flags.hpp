#pragma once

#include "tagger/cli/flags.hpp"
#include "tagger/training/presets.hpp"

namespace tagger {

inline constexpr std::string_view architecture_group =
    "The network (defaults are the default preset's)";

/// The flags that adjust a preset. Add them after the flag that chooses it.
void add_architecture_flags(Flags& flags, Architecture& architecture);
void add_recipe_flags(Flags& flags, Recipe& recipe);

}  // namespace tagger
