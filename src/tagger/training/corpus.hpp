#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "autodiff/core/ragged.hpp"
#include "tagger/model/word_batch.hpp"
#include "tagger/training/annotations.hpp"
#include "text/sentence_reader.hpp"

namespace tagger {

struct CorpusOptions {
  std::optional<Column> column;  ///< By default a table's main tags, or the model's kind, or UPOS.
  InputOptions input;
  bool annotations = false;
  std::function<void(const Sentence&, Column)>
      on_sentence;  ///< If given, it is called for every sentence.
};

/// A tagged file as numbers, which take a fraction of its text's memory.
struct Corpus {
  /// Leaves out sentences in which no word has a tag. Throws FileError if that is all of them.
  /// Among entity tags with no "O" anywhere, words without a tag get that one.
  static Corpus read(const std::string& path, const CorpusOptions& options = {});

  /// Its `labels` as indices into another list, which has all its `tags`.
  [[nodiscard]] autodiff::Ragged labels_among(const std::vector<std::string>& all_tags) const;

  /// Views of `forms` and `spaces`.
  [[nodiscard]] std::vector<Word> distinct_words() const;

  autodiff::Ragged words;  ///< Each word's index into the next three lists.
  std::vector<std::string> forms;
  std::vector<bool> spaces;
  std::vector<Index> counts;

  autodiff::Ragged labels;              ///< Each word's index into `tags`; -1 if it has no tag.
  std::vector<std::string> tags;        ///< In NFC, and sorted.
  std::vector<std::int64_t> tag_lines;  ///< Where each of them first stands.

  Annotations annotations;  ///< Empty unless they were asked for.

  std::string name;  ///< The file's, for messages.
  InputFormat format = InputFormat::conllu;
  Column column = Column::upos;
};

}  // namespace tagger
