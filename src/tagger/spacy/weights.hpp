#pragma once

#include <cstdint>
#include <vector>

#include "autodiff/core/tensor.hpp"
#include "tagger/spacy/folder.hpp"
#include "tagger/spacy/plan.hpp"

namespace tagger::spacy {

struct HashTable {
  SpacyAttribute attribute;
  std::uint32_t seed = 0;
  autodiff::Tensor rows;  ///< (rows, width)
};

/// A Maxout, then a LayerNorm.
struct MaxoutBlock {
  autodiff::Tensor weight;  ///< (width, pieces, in)
  autodiff::Tensor bias;    ///< (width, pieces)
  autodiff::Tensor gain;    ///< (width)
  autodiff::Tensor shift;   ///< (width)
};

/// The arrays of a tok2vec and its tagger, whose shapes fit one another.
struct Weights {
  std::vector<HashTable> tables;
  MaxoutBlock mix;
  autodiff::Index window = 0;
  std::vector<MaxoutBlock> encoder;  ///< At least one.
  autodiff::Tensor output_weight;    ///< (labels, width)
  autodiff::Tensor output_bias;      ///< (labels)
};

/// Throws FileError if the model files are damaged, or are not what the plan says.
Weights read_weights(const Folder& folder, const Plan& plan);

}  // namespace tagger::spacy
