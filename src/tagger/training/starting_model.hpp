#pragma once

#include <optional>

#include "tagger/model/tagger_model.hpp"
#include "tagger/training/corpus.hpp"
#include "tagger/training/train_options.hpp"

namespace tagger {

/// The model that training on `corpus` starts from: a new one, or `earlier` with rows added for the
/// words and tags that it lacks. If the column is another than that model's, only its tags are
/// forgotten.
TaggerModel starting_model(const TrainOptions& options, const Corpus& corpus,
                           const std::optional<TaggerModel>& earlier);

}  // namespace tagger
