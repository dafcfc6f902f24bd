#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tagger/model/spacy_features.hpp"
#include "tagger/spacy/settings.hpp"

namespace tagger::spacy {

/// What config.cfg says of a tagger that can be imported. The sizes are also in the model files,
/// which must agree.
struct Plan {
  std::string language;
  std::string tagger;   ///< The component's name, which is also its folder's.
  std::string tok2vec;  ///< The component whose model holds the tok2vec: the tagger, if inline.
  Setting width;
  Setting depth;
  Setting window;
  Setting pieces;
};

/// Throws FileError, naming the setting, unless the tagger is of a kind that we can run. An empty
/// `component` stands for the pipeline's only tagger, or else for the one called "tagger".
Plan read_plan(const Settings& config, const std::string& component);

/// As spaCy reads a column: a name in either case, or its symbol's number in decimal.
std::optional<SpacyAttribute> attribute_for_column(std::string_view column);

/// The reason to give for a column that is none of them.
std::string supported_columns();

}  // namespace tagger::spacy
