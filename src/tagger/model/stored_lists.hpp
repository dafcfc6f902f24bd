#pragma once

// Lists of ids and of strings, as a model file holds them. A damaged one is a ValueError.

#include <span>
#include <string>
#include <vector>

#include "autodiff/io/save.hpp"
#include "tagger/model/vocabulary.hpp"

namespace tagger {

autodiff::Tensor read_ids(const autodiff::ModelFile& file, const std::string& name);
Vocabulary read_vocabulary(const autodiff::ModelFile& file, const std::string& name);
autodiff::Tensor as_tensor(std::span<const std::uint64_t> ids);

/// From a JSON list of up to OutputSpec::max_tags strings, each of which fits in a field.
std::vector<std::string> tags_from_json(const std::string& text);
std::string tags_to_json(const std::vector<std::string>& tags);

}  // namespace tagger
