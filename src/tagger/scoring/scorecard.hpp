#pragma once

#include <cstddef>
#include <vector>

#include "tagger/common.hpp"
#include "tagger/scoring/tag_tally.hpp"
#include "text/sentence_reader.hpp"

namespace tagger {

class TaggerModel;

/// How a model did on a tagged file.
struct Scorecard {
  Column column = Column::upos;
  Score score{};
  bool knows_unseen = false;  ///< Whether the model could tell which words were new to it.
  MatchesByName entity_types{};
  MatchesByName tags{};
  std::vector<Confusion> confusions{};
};

/// Reads `gold` a batch at a time. A gold tag that the model lacks counts as wrong. Throws
/// FileError if no word has a tag, or if the tags are too many or too long to be tags.
Scorecard score_file(const TaggerModel& model, SentenceReader& gold, std::size_t max_confusions);

}  // namespace tagger
