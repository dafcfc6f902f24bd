#pragma once

#include "tagger/training/corpus.hpp"

namespace tagger {

/// A CRF's constraints, as in ModelSpec: the transitions of the tags' entity scheme, any others
/// that the corpus has (IOB1, or mistakes), and those of an `earlier` table, which covers the
/// leading tags. Undefined if the tags do not mark entities.
autodiff::Tensor allowed_transitions(const std::vector<std::string>& tags, const Corpus& corpus,
                                     const autodiff::Tensor& earlier = {});

}  // namespace tagger
