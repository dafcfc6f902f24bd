#pragma once

#include "autodiff/core/tensor.hpp"
#include "tagger/model/architecture.hpp"
#include "tagger/spacy/folder.hpp"
#include "tagger/spacy/plan.hpp"

namespace tagger::spacy {

/// A tok2vec and its tagger, whose shapes fit one another.
struct Weights {
  Architecture architecture{.tables = {}, .normalization = Normalization::none, .padded = true};

  /// From input to output, as our network lists its parameters. Thinc lays out each array as we do.
  std::vector<ad::Tensor> arrays;
};

/// Throws FileError if the model files are damaged, or are not what the plan says.
Weights read_weights(const Folder& folder, const Plan& plan);

}  // namespace tagger::spacy
