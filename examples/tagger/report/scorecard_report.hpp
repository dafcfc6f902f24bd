#pragma once

#include <span>
#include <string>

#include "tagger/scoring/scorecard.hpp"

namespace tagger {

/// The headline figures and the tables, for a terminal.
std::string text_report(std::span<const Scorecard> cards);

/// The same as one JSON object on one line: the first card, and if there are several, each under
/// "columns".
std::string json_report(std::span<const Scorecard> cards);

}  // namespace tagger
