#pragma once

#include <span>
#include <string>
#include <string_view>

#include "tagger/metrics/epoch_metrics.hpp"

namespace tagger {

/// A self-contained SVG of the loss by epoch and, if there are dev scores, of their headline figure
/// with the best epoch marked. The title may be any bytes.
std::string draw_learning_curves(std::span<const EpochMetrics> epochs, std::string_view title);

/// Whether a file begins as those pictures do.
bool holds_learning_curves(const std::string& path);

}  // namespace tagger
