#pragma once

#include "autodiff/layers/model.hpp"

namespace tagger {

/// Runs `encoder` as spaCy does: on one sequence, with `rows` rows of zeros before, between and
/// after the sentences. Those rows pass through the layers like words, and are then dropped.
autodiff::Model padded(autodiff::Model encoder, autodiff::Index rows);

}  // namespace tagger
