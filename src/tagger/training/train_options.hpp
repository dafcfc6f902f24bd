#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "autodiff/distributed/world.hpp"
#include "tagger/metrics/epoch_metrics.hpp"
#include "tagger/training/presets.hpp"
#include "text/sentence_reader.hpp"

namespace tagger {

struct TrainOptions {
  [[nodiscard]] std::string checkpoint_path() const { return model_path + ".checkpoint"; }

  /// The files that it reads, any of which may be empty.
  [[nodiscard]] std::vector<std::string> input_paths() const {
    std::vector<std::string> all{vectors_path, config_path};
    all.insert(all.end(), train_paths.begin(), train_paths.end());
    all.insert(all.end(), dev_paths.begin(), dev_paths.end());
    return all;
  }

  std::vector<std::string> train_paths;
  std::vector<std::string> dev_paths;  ///< Optional, like all but `train_paths` and `model_path`.
  std::string model_path;
  Preset preset = presets().front();
  InputOptions input;

  /// By default those of the model to start from that the data has; else for a table the kind of
  /// its tags; else UPOS.
  std::vector<Column> columns;
  bool may_lack_columns = false;  ///< Only those that the data has are learnt.

  /// By default there is a CRF if the preset has one or the tags mark entities, unless they are
  /// many.
  std::optional<bool> crf;

  std::string start_path;  ///< A model to train further. Its architecture replaces the preset's.
  std::string pretrained;  ///< The folder or name of an encoder to fine-tune.
  std::string vectors_path;
  Index max_vectors = 100'000;
  std::string metrics_path;
  std::string curves_path;
  std::string config_path;  ///< Only so that nothing is written over it.

  std::uint64_t seed = 0;
  autodiff::Device device;

  /// The recipe's batch size is each rank's. Only the root writes, and calls the reporting hooks.
  autodiff::World world;

  bool resume = false;  ///< Continue from the checkpoint, if there is one.

  /// The version of the checkpoint's entries, and of the presets' values.
  int checkpoint_format = 2;
};

/// How much of a run is done.
struct Position {
  Index epochs = 0;
  Index batches = 0;  ///< Finished batches of the next epoch.
};

/// What a run tells its caller, and asks of it.
struct TrainHooks {
  std::function<void(const std::string&)> on_warning = [](const std::string&) {};

  /// After every check, and before the first step, with the number of epochs that are planned.
  std::function<void(Position, Index)> on_start = [](Position, Index) {};

  /// Once the epoch's checkpoint is on disk, and after the last also the model.
  std::function<void(const EpochMetrics&)> on_epoch = [](const EpochMetrics&) {};

  /// Once the model is on disk, with the epoch that its weights are from, and the last that ran.
  std::function<void(Index, Index)> on_saved = [](Index, Index) {};

  /// Once the checkpoint of a run that could not go on is on disk.
  std::function<void()> on_stopped = [] {};

  /// On every rank, just before `on_start`: from here on, `should_stop` is heeded.
  std::function<void()> on_ready = [] {};

  /// Asked before each step. If one rank says so, all stop.
  std::function<bool()> should_stop = [] { return false; };
};

}  // namespace tagger
