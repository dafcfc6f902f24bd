#pragma once

#include "tagger/training/corpus.hpp"

namespace tagger {

/// A CRF's constraints, as in Blueprint: the moves of the tags' entity scheme, and any others that
/// the corpus needs, as IOB1 does and as slips do. So do those of an `earlier` table for the first
/// of the tags. Undefined if the tags do not mark entities.
autodiff::Tensor allowed_moves(const std::vector<std::string>& tags, const Corpus& corpus,
                               const autodiff::Tensor& earlier = {});

}  // namespace tagger
