#pragma once

#include <array>
#include <string>
#include <vector>

#include "autodiff/core/tensor.hpp"
#include "tagger/common.hpp"
#include "tagger/training/string_counter.hpp"
#include "text/sentence.hpp"

namespace tagger {

/// What a treebank says of its words beside their tags. Learning it too sharpens the tags.
struct Annotations {
  /// A word's morphology is its UPOS, XPOS and FEATS together. Its syntax is its DEPREL, with the
  /// side on which its head stands and that head's tag.
  static constexpr int kinds = 2;

  /// Of each kind; a word with a rarer one has none.
  static constexpr autodiff::Index max_classes = 256;

  autodiff::Tensor labels;  ///< (N, kinds): each word's class, or -1.
  std::array<autodiff::Index, kinds> classes{};
};

class AnnotationsBuilder {
 public:
  /// `column` holds the tags themselves.
  explicit AnnotationsBuilder(Column column) : column_(column) {}

  void add(const Sentence& sentence);
  [[nodiscard]] Annotations finish() const;

 private:
  // Each puts the word's annotation into `key_`, or returns false if it has none.
  bool describe_morphology(const Sentence& sentence, std::size_t word);
  bool describe_syntax(const Sentence& sentence, std::size_t word);

  Column column_;
  std::array<StringCounter, Annotations::kinds> counters_;
  std::vector<autodiff::Index> labels_;
  std::string key_;
};

}  // namespace tagger
