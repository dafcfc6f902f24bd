#pragma once

#include <map>

#include "tagger/scoring/score.hpp"
#include "tagger/tagger_model.hpp"

namespace tagger {

/// How a model did from a treebank's text alone.
struct RawScore {
  Matches tokens;
  Matches sentences;
  Matches words;

  /// For each of the model's kinds that the treebank has, the words that are right in both their
  /// place and their tag. Of FEATS only the universal ones count, and `ner` counts entities.
  std::map<Column, Matches> columns;
};

/// Joins a treebank's sentences with spaces into paragraphs, splits and tags those, and adds the
/// result to `score` as the CoNLL 2018 shared task counts it. Until a "# newpar" or "# newdoc"
/// comes, every tenth sentence ends a paragraph. Throws FileError if the file has no words, or does
/// not show its spacing.
void add_raw_score(const TaggerModel& model, SentenceReader& treebank, RawScore& score);

}  // namespace tagger
