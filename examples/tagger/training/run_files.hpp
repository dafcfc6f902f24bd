#pragma once

// The model and the checkpoint that a run writes, and what must hold before it starts.

#include "autodiff/io/checkpoint.hpp"
#include "tagger/model/tagger_model.hpp"
#include "tagger/training/corpus.hpp"
#include "tagger/training/train_options.hpp"

namespace tagger {

/// Throws FileError if either file cannot be written, or is some of the run's data.
void check_destinations(const TrainOptions& options);

/// Warns if their disk seems too full for them.
void check_room(const TrainOptions& options, const TaggerModel& tagger, const TrainHooks& hooks);

/// All that must be the same for a checkpoint to be this run's.
autodiff::Metadata run_settings(const TrainOptions& options, const Recipe& recipe,
                                const TaggerModel& tagger, const Corpus& train,
                                const std::optional<Corpus>& dev);

/// Before a run that starts afresh, gives the checkpoint of an unfinished one a second name, as
/// leaving out --resume is an easy mistake.
void keep_unfinished_checkpoint(const TrainOptions& options, const TrainHooks& hooks);

}  // namespace tagger
