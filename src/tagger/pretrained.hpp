#pragma once

// Models that start from a Hugging Face folder. Errors are FileErrors.

#include <optional>
#include <string>

#include "pretrained/folder.hpp"
#include "pretrained/weights.hpp"
#include "tagger/tagger_model.hpp"

namespace tagger {

/// Makes the folder's encoder the spec's, and returns the weights for it.
autodiff::pretrained::Weights use_encoder(const autodiff::pretrained::Folder& folder,
                                          NetworkSpec& spec);

/// A token classifier, which tags a word as it does that word's first piece. Unless a column is
/// given, it is the one that the labels belong in, or else XPOS.
TaggerModel import_transformer(const std::string& folder_or_name,
                               std::optional<Column> column = {});

/// For a model's provenance: a name as it is, and of a folder's path only the last part.
std::string name_of_source(const std::string& folder_or_name);

}  // namespace tagger
