#pragma once

#include "tagger/common.hpp"
#include "tagger/scoring/score.hpp"
#include "text/json.hpp"

namespace tagger {

/// "support" (the number of gold ones), "guessed", "correct", "precision", "recall" and "f1".
JsonObject to_json(const Matches& matches);

/// "words", "correct" and "accuracy"; the same after "unseen_", if wanted; and any "entities".
JsonObject to_json(const Score& score, bool with_unseen);

}  // namespace tagger
