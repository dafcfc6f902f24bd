#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "tagger/evaluate.hpp"
#include "tagger/presets.hpp"

namespace tagger {

struct TrainOptions {
  std::string train_path;
  std::string dev_path;  ///< May be empty.
  std::string model_path;
  Preset preset = presets().front();
  Column column = Column::upos;
  std::uint64_t seed = 0;
  autodiff::Device device;
};

struct EpochReport {
  Index epoch = 0;  ///< From 1.
  double loss = 0;  ///< Per tagged word.
  double words_per_second = 0;
  std::optional<Score> dev;  ///< Of the averaged weights.
};

/// Trains a tagger and saves its averaged weights. Every file is checked before training starts.
void train(const TrainOptions& options, const std::function<void(const EpochReport&)>& report);

}  // namespace tagger
