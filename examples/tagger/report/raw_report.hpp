#pragma once

#include <string>

#include "tagger/scoring/raw_score.hpp"

namespace tagger {

/// A table with the rows of the CoNLL 2018 scorer.
std::string text_report(const RawScore& score);

/// The same as one JSON object on one line, with those rows' names in lower case.
std::string json_report(const RawScore& score);

}  // namespace tagger
