#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "autodiff/core/ragged.hpp"
#include "tagger/sentence.hpp"

namespace tagger {

/// The features of sentences, as one ragged batch (N, feature_count).
autodiff::Ragged encode_words(std::span<const Sentence> sentences);

/// A tagged file as numbers, which take a fraction of its text's memory.
struct Corpus {
  static constexpr std::size_t max_tags = 10'000;

  /// Leaves out sentences in which no word has a tag. Throws FileError if that is all of them.
  static Corpus read(const std::string& path, Column column);

  autodiff::Ragged words;
  autodiff::Ragged labels;        ///< Each word's place in `tags`; -1 if it has no tag.
  std::vector<std::string> tags;  ///< Sorted.
};

}  // namespace tagger
