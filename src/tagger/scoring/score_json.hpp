#pragma once

#include <nlohmann/json.hpp>

#include "tagger/scoring/score.hpp"

namespace tagger {

using Json = nlohmann::ordered_json;

/// On one line, with a space after each comma and colon. What a terminal would obey is escaped.
std::string json_line(const Json& json);

/// "support" (the number of gold ones), "guessed", "correct", "precision", "recall" and "f1".
void to_json(Json& json, const Matches& matches);

/// "words", "correct" and "accuracy"; the same after "unseen_", if wanted; and any "entities".
Json score_json(const Score& score, bool with_unseen);

}  // namespace tagger
