#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "tagger/scoring/evaluate.hpp"
#include "tagger/training/presets.hpp"

namespace tagger {

struct TrainOptions {
  std::string train_path;
  std::string dev_path;  ///< May be empty.
  std::string model_path;
  Preset preset = presets().front();
  Column column = Column::upos;
  std::uint64_t seed = 0;
  autodiff::Device device;
  bool resume = false;  ///< Continue from the checkpoint, if there is one.

  [[nodiscard]] std::string checkpoint_path() const { return model_path + ".checkpoint"; }
};

struct EpochReport {
  Index epoch = 0;  ///< From 1.
  double loss = 0;  ///< Per tagged word.
  double words_per_second = 0;
  std::optional<Score> dev;  ///< Of the averaged weights.
};

/// How much of a run is done.
struct Position {
  Index epochs = 0;
  Index batches = 0;  ///< Of the epoch after those.
};

/// What a run tells its caller, and asks of it.
struct TrainHooks {
  std::function<void(const std::string&)> on_warning = [](const std::string&) {};

  /// After every check, and before the first step.
  std::function<void(Position)> on_start = [](Position) {};

  /// Once the epoch's checkpoint is on disk.
  std::function<void(const EpochReport&)> on_epoch = [](const EpochReport&) {};

  /// Asked before each step.
  std::function<bool()> should_stop = [] { return false; };
};

/// Trains a tagger and saves its averaged weights. Every file is checked before training starts.
/// Returns false if it was told to stop, in which case it has written a checkpoint but no model.
bool train(const TrainOptions& options, const TrainHooks& hooks = {});

}  // namespace tagger
