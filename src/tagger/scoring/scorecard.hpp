#pragma once

#include <cstddef>
#include <vector>

#include "tagger/common.hpp"
#include "tagger/scoring/tag_tally.hpp"
#include "text/sentence_reader.hpp"

namespace tagger {

class TaggerModel;

/// How a model did on the tags of one kind.
struct Scorecard {
  Column column = Column::upos;
  Score score{};
  bool knows_unseen = false;  ///< Whether the model could tell which words were new to it.
  MatchesByName entity_types{};
  MatchesByName tags{};
  std::vector<Confusion> confusions{};
};

/// Scores a model on tagged files, a batch at a time. A gold tag that the model lacks counts as
/// wrong.
class FileScorer {
 public:
  /// The model must outlive it.
  explicit FileScorer(const TaggerModel& model);

  /// Throws FileError if no word has a tag of any of the model's kinds, or if the tags are too many
  /// or too long to be tags.
  void add(SentenceReader& gold);

  /// For each of the model's kinds of tags that some file has.
  [[nodiscard]] std::vector<Scorecard> scorecards(std::size_t max_confusions) const;

 private:
  struct Counts {
    Scorer scorer;
    TagTally tally = {};
    bool has_tags = false;
  };
  class ColumnInFile;

  const TaggerModel& model_;
  std::vector<Counts> counts_;  // of each of the model's columns
};

}  // namespace tagger
