#pragma once

#include "tagger/cli/flags.hpp"
#include "tagger/training/presets.hpp"

namespace tagger {

/// The flags that adjust a preset. Add them after the flag that chooses it. `one_given` is set to
/// the name of some such flag, if the user gives any.
void add_architecture_flags(Flags& flags, Architecture& architecture, std::string& one_given);
void add_recipe_flags(Flags& flags, Recipe& recipe);

}  // namespace tagger
