#pragma once

#include "tagger/training/corpus.hpp"

namespace tagger {

/// A CRF's constraints, as in OutputSpec: the transitions of the tags' entity scheme, any others
/// that the labels have (IOB1, or mistakes), and those of an `earlier` table, which covers the
/// leading tags. Undefined if the tags do not mark entities.
autodiff::Tensor allowed_transitions(const Labels& labels, const autodiff::Layout& sentences,
                                     const autodiff::Tensor& earlier = {});

}  // namespace tagger
