#pragma once

#include "tagger/training/corpus.hpp"

namespace tagger {

/// A CRF's constraints, as in Blueprint: the moves of the tags' entity scheme, and any others that
/// the corpus needs, as IOB1 does and as slips do. Undefined if the tags do not mark entities.
autodiff::Tensor allowed_moves(const std::vector<std::string>& tags, const Corpus& corpus);

}  // namespace tagger
