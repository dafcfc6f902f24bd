#pragma once

#include <string>

#include "tagger/scoring/scorecard.hpp"

namespace tagger {

/// The headline figures and the tables, for a terminal.
std::string text_report(const Scorecard& card);

/// The same as one JSON object on one line.
std::string json_report(const Scorecard& card);

}  // namespace tagger
