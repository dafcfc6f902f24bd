#pragma once

#include "tagger/training/train_options.hpp"

namespace tagger {

/// Trains a tagger and saves it. Every file is checked before training starts. Returns false if it
/// was told to stop, in which case it has written a checkpoint but no model. If a rank is
/// lost, the root writes a checkpoint, and then the WorldError is thrown.
bool train(const TrainOptions& options, const TrainHooks& hooks = {});

}  // namespace tagger
