#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "autodiff/core/ragged.hpp"
#include "tagger/model/string_counter.hpp"
#include "tagger/model/word_batch.hpp"

namespace tagger {

/// One kind of tags, for all the words of a corpus.
struct Labels {
  /// The same with indices into another list, where a tag that is not in it becomes none.
  [[nodiscard]] Labels among(const std::vector<std::string>& all_tags) const;

  /// The same with only the tags that some word has, sorted.
  [[nodiscard]] Labels sorted() const;

  /// The same with only the `most` commonest tags, in that order.
  [[nodiscard]] Labels commonest(Index most) const;

  std::string name;
  std::vector<std::string> tags = {};
  std::vector<Index> values = {};  ///< Each word's index into `tags`; -1 if it has none.
  std::vector<std::int64_t> tag_lines =
      {};  ///< Where each tag first stands, if that is in one file.
};

/// Tagged sentences as numbers, which take a fraction of their text's memory.
struct Corpus {
  /// Leaves out the sentences in which no word has a tag, and sorts each column's tags. The words
  /// of a part that lacks some column have no tag there.
  static Corpus join(std::span<const Corpus> parts);

  /// Null if it has none of that name.
  [[nodiscard]] const Labels* column(std::string_view column_name) const;

  /// The values of one of its columns, by sentence.
  [[nodiscard]] autodiff::Ragged labels(std::size_t column = 0) const;

  /// Views of `forms`, with the rest of each word.
  [[nodiscard]] std::vector<Word> distinct_words() const;

  autodiff::Ragged words;  ///< Each word's index into the next four lists.
  std::vector<std::string> forms;
  std::vector<bool> spaces;
  std::vector<std::uint8_t> pairings;
  std::vector<Index> counts;

  std::vector<Labels> columns;      ///< What a network is to say. Their tags are in NFC.
  std::vector<Labels> annotations;  ///< What it only learns from: see `--joint`.

  std::string name;  ///< Of its files, for messages.
};

/// Numbers the words of a corpus, in the order in which they come.
class CorpusBuilder {
 public:
  void add(Word word);
  void end_sentence();

  [[nodiscard]] Index size() const { return std::ssize(words_); }

  /// It has no labels yet.
  [[nodiscard]] Corpus finish() &&;

 private:
  std::vector<std::string> forms_;
  std::vector<bool> spaces_;
  std::vector<std::uint8_t> pairings_;
  StringCounter counter_;
  std::string key_;  // for the counter, reused
  std::vector<Index> words_, lengths_;
  Index sentence_start_ = 0;
};

}  // namespace tagger
