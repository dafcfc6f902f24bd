#pragma once

// The model and the checkpoint that a run writes, and what must hold before it starts.

#include "autodiff/io/checkpoint.hpp"
#include "tagger/files/output_file.hpp"
#include "tagger/tagger_model.hpp"
#include "tagger/training/run_inputs.hpp"
#include "tagger/training/train_options.hpp"

namespace tagger {

extern const FileKind model_file;

/// The model and checkpoint paths, reserved for this run.
struct RunFiles {
  /// Throws FileError as `OutputFile` does, or if either is some of the run's data.
  explicit RunFiles(const TrainOptions& options);

  OutputFile model;
  OutputFile checkpoint;
};

/// Warns if their disk seems too full for them.
void check_room(const TrainOptions& options, const TaggerModel& tagger, const TrainHooks& hooks);

/// The settings that a checkpoint must match for this run to resume from it.
autodiff::Metadata run_settings(const TrainOptions& options, const Recipe& recipe,
                                const RunInputs& inputs);

/// Whether the run's checkpoint is there, and is one of format 1.
bool has_checkpoint_of_format_1(const TrainOptions& options);

/// For resuming a finished run: throws FileError if there is a model file with other weights.
void check_model_not_replaced(const TrainOptions& options, const TaggerModel& finished);

/// Before a run that starts afresh, gives the checkpoint of an unfinished one a second name, as
/// leaving out --resume is an easy mistake.
void keep_unfinished_checkpoint(const TrainOptions& options, const TrainHooks& hooks);

}  // namespace tagger
