#pragma once

#include <array>
#include <string>
#include <vector>

#include "tagger/training/corpus.hpp"

namespace tagger {

/// Collects what a treebank says of its words beside their tags. Learning it too sharpens the tags.
///
/// A word's morphology is its UPOS, XPOS and FEATS together. Its syntax is its DEPREL, with the
/// side on which its head stands and that head's tag.
class AnnotationsBuilder {
 public:
  /// `column` holds the tags themselves.
  explicit AnnotationsBuilder(Column column) : column_(column) {}

  void add(const Sentence& sentence);

  /// The morphology and the syntax.
  [[nodiscard]] std::vector<Labels> finish() &&;

 private:
  // Each puts the word's annotation into `key_`, or returns false if it has none.
  bool describe_morphology(const Sentence& sentence, std::size_t word);
  bool describe_syntax(const Sentence& sentence, std::size_t word);

  Column column_;
  std::array<StringCounter, 2> counters_;
  std::vector<Labels> labels_{{"joint0"}, {"joint1"}};  // checkpoints name their layers so
  std::string key_;
};

}  // namespace tagger
