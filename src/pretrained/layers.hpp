#pragma once

// The layers that a config describes. They are not initialized.

#include "pretrained/config.hpp"

namespace autodiff::pretrained {

/// From pieces to their hidden states, as `Encoder::model` says. It has the parts "embeddings" and
/// "blocks".
Model build_encoder(const Config& config);

/// From hidden states to scores. It has the layer "output", and for texts "dense" before that.
Model build_head(const Config& config, Head head, Index labels);

}  // namespace autodiff::pretrained
