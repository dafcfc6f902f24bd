#pragma once

#include <string>

#include "tagger/model/network_spec.hpp"

namespace tagger {

/// Gives the spec a last table, for the first `most` words of a file of word vectors, and
/// returns that table's weights. They are scaled to a mean length of 1, so that any file suits the
/// other tables. Throws FileError.
autodiff::Tensor add_pretrained_table(NetworkSpec& spec, const std::string& path, Index most);

}  // namespace tagger
