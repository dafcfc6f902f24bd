#pragma once

// The model and the checkpoint that a run writes, and what must hold before it starts.

#include "autodiff/io/checkpoint.hpp"
#include "tagger/training/train.hpp"

namespace tagger {

/// Throws FileError if either file cannot be written, or is one of the run's inputs.
void check_destinations(const TrainOptions& options);

/// Warns if their disk seems too full for them.
void check_room(const TrainOptions& options, const TaggerModel& tagger, const TrainHooks& hooks);

/// All that must be the same for a checkpoint to be this run's.
autodiff::Metadata run_settings(const TrainOptions& options, const TaggerModel& tagger,
                                const Corpus& train, const std::optional<Corpus>& dev);

/// Before a run that starts afresh, gives the checkpoint of an unfinished one a second name, as
/// leaving out --resume is an easy mistake.
void keep_unfinished_checkpoint(const TrainOptions& options, const TrainHooks& hooks);

}  // namespace tagger
