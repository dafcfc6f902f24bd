#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "autodiff/core/ragged.hpp"
#include "tagger/text/sentence.hpp"

namespace tagger {

/// The features of sentences, as one ragged batch (N, feature_count).
autodiff::Ragged encode_words(std::span<const Sentence> sentences);

/// A tagged file as numbers, which take a fraction of its text's memory.
struct Corpus {
  static constexpr std::size_t max_tags = 10'000;
  static constexpr std::size_t max_tag_bytes = 1'000;

  /// Leaves out sentences in which no word has a tag. Throws FileError if that is all of them.
  /// `on_sentence`, if given, sees every one.
  static Corpus read(const std::string& path, Column column,
                     const std::function<void(const Sentence&)>& on_sentence = {});

  autodiff::Ragged words;
  autodiff::Ragged labels;              ///< Each word's place in `tags`; -1 if it has no tag.
  std::vector<std::string> tags;        ///< In NFC, and sorted.
  std::vector<std::int64_t> tag_lines;  ///< Where each of them first stands.
  std::string name;                     ///< The file's, for messages.
};

}  // namespace tagger
