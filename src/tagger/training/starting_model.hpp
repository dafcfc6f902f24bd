#pragma once

#include <optional>

#include "tagger/tagger_model.hpp"
#include "tagger/training/corpus.hpp"
#include "tagger/training/spaced_text.hpp"
#include "tagger/training/train_options.hpp"

namespace tagger {

/// The model that training starts from: a new one, or `earlier` with rows added for the words and
/// tags that it lacks, and without the columns that `corpus` lacks.
///
/// The corpus gets the model's tags in place of its own. If `text` has any tokens, the model has a
/// splitter, and `pieces` becomes what that is to learn.
TaggerModel starting_model(const TrainOptions& options, const std::optional<TaggerModel>& earlier,
                           const SpacedText& text, Corpus& corpus, std::optional<Corpus>& pieces);

}  // namespace tagger
