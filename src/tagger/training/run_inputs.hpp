#pragma once

#include <optional>

#include "tagger/tagger_model.hpp"
#include "tagger/training/corpus.hpp"
#include "tagger/training/train_options.hpp"

namespace tagger {

/// What a run reads, and the model that it starts from.
struct RunInputs {
  /// Reports what looks wrong in the data to the hooks.
  static RunInputs read(const TrainOptions& options, const TrainHooks& hooks);

  Corpus train;                  ///< With the tags of the network's outputs.
  std::optional<Corpus> pieces;  ///< The same for the splitter, if that is trained.
  std::optional<Corpus> dev;
  TaggerModel model;
};

}  // namespace tagger
