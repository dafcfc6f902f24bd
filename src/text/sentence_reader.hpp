#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "text/line_reader.hpp"
#include "text/sentence.hpp"

namespace autodiff::text {

/// Reads a sentence at a time. What leaves the words or their tags in doubt is a FileError that
/// reads "file:line: cause".
class SentenceReader {
 public:
  static constexpr std::size_t max_sentence_words = 1'000'000;
  static constexpr std::size_t max_sentence_bytes = std::size_t{256} << 20;

  SentenceReader(LineReader lines, InputFormat format)
      : lines_(std::move(lines)), format_(format) {}
  virtual ~SentenceReader() = default;

  /// Replaces `sentence`, reusing its memory; false at the end. Waits for nothing beyond the line
  /// that closes it. A sentence may have no words.
  virtual bool read(Sentence& sentence) = 0;

  /// The file, as messages call it.
  [[nodiscard]] const std::string& name() const { return lines_.name(); }

  [[nodiscard]] InputFormat format() const { return format_; }

  /// The kind of tags that was asked for, or else that of a table's main tags.
  [[nodiscard]] virtual std::optional<Column> column() const { return std::nullopt; }

 protected:
  LineReader lines_;

 private:
  InputFormat format_;
};

/// A model's tags, which help to find the column of a file that holds the same kind.
struct ModelTags {
  Column column = Column::upos;
  std::vector<std::string> tags;
};

/// What is left open is chosen by the file's name and its first lines.
struct InputOptions {
  std::optional<InputFormat> format = {};
  std::string encoding = {};           ///< Empty for UTF-8 and UTF-16.
  std::optional<char> separator = {};  ///< A space stands for any run of spaces and tabs.
  std::optional<bool> has_header = {};

  /// Each is a name, or a number that counts from 1.
  std::string word_column = {};
  std::string tag_column = {};
  std::string sentence_column = {};

  std::vector<std::string> labels = {};  ///< What the tags 0, 1, 2... stand for.
  std::string misc_key = "NER";          ///< Where CoNLL-U has entity tags.

  /// The kind of tags to read or to replace. Without it, the model's kind is preferred.
  std::optional<Column> column = {};
  std::optional<ModelTags> model = {};

  /// If not, the sentences are made ready to be tagged again: there is a place for the tags, and
  /// their old probabilities are gone.
  bool needs_tags = false;

  /// Format detection looks no further than this many sentences, so that a pipe need send no more.
  std::size_t sentences_ahead = std::numeric_limits<std::size_t>::max();

  /// Is told in one line what was chosen, unless that is CoNLL-U.
  std::function<void(const std::string&)> on_choice = [](const std::string&) {};
};

/// Opens a file or a pipe; "-" is standard input.
std::unique_ptr<SentenceReader> open_sentences(const std::string& path,
                                               const InputOptions& options = {});

/// The same for lines from anywhere, whose name stands for the path.
std::unique_ptr<SentenceReader> open_sentences(LineReader lines, const InputOptions& options = {});

}  // namespace autodiff::text
