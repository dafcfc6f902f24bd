#pragma once

#include <array>
#include <string>

#include "autodiff/layers/model.hpp"
#include "tagger/model/features.hpp"

namespace tagger {

using autodiff::Index;

enum class Encoder { cnn, lstm, gru, rnn, transformer };

/// Everything that fixes the network but the number of tags. A model file holds it, so a model does
/// not depend on what its preset means today.
struct Architecture {
  std::array<Index, feature_count> rows{5000, 1000, 2500, 2500};  ///< Of each feature's table.
  Index width = 96;
  Index pieces = 3;
  Encoder encoder = Encoder::cnn;
  Index depth = 4;
  Index window = 1;    ///< For the CNN.
  Index hidden = 128;  ///< Of each direction of a recurrence, or a transformer's feed-forward.
  Index heads = 1;     ///< For the transformer.
  double dropout = 0.1;
};

/// From word features (N, feature_count) to a score for each tag. Not yet initialized.
autodiff::Model build_network(const Architecture& architecture, Index tag_count);

/// A lower bound on the network's weights, to test a file's claims before allocating for them.
Index least_weights(const Architecture& architecture);

std::string to_json(const Architecture& architecture);

/// Throws ValueError if the text is not an architecture, or is one of absurd size.
Architecture architecture_from_json(const std::string& text);

}  // namespace tagger
