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
#include "text/tokenizer.hpp"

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

  /// The first kind of tags that was asked for and found, or else that of a table's main tags.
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
  /// The kind of tags that was asked for, if that is just one.
  [[nodiscard]] std::optional<Column> column() const {
    return columns.size() == 1 ? std::optional(columns.front()) : std::nullopt;
  }

  /// Null unless the model has tags of that kind.
  [[nodiscard]] const std::vector<std::string>* model_tags(Column kind) const;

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

  /// The kinds of tags to read or to replace. Without any, the model's first is preferred.
  std::vector<Column> columns = {};
  std::vector<ModelTags> model = {};

  /// Splits untokenized text; if it is null, Unicode's rules do. It must outlive the reader.
  const Tokenizer* tokenizer = nullptr;

  /// For untokenized text that is one of several files: its place among them, counting from 1.
  std::size_t file_number = 0;

  /// If not, the sentences are made ready to be tagged again: there is a place for the tags, and
  /// their old probabilities are gone.
  bool needs_tags = false;

  /// A pipe is answered after every so many sentences, so the reader then waits for no more.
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
