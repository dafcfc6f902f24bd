#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tagger/scoring/score.hpp"

namespace tagger {

struct EpochMetrics {
  std::int64_t epoch = 0;    ///< From 1.
  double loss = 0;           ///< Per tagged word.
  double learning_rate = 0;  ///< Of its last step.
  double seconds = 0;
  double words_per_second = 0;
  std::optional<Score> dev{};  ///< On the first kind of tags that the dev data has.
  bool best = false;           ///< Whether no epoch so far did better on the dev data.
  Scores dev_columns{};        ///< On each kind, if the model has several.

  bool operator==(const EpochMetrics&) const = default;
};

/// One JSON object, without a line break. A number that is not finite becomes null.
std::string to_json_line(const EpochMetrics& metrics);

/// The inverse, which reads null as NaN. Throws FileError for any other text.
EpochMetrics from_json_line(std::string_view line);

}  // namespace tagger
