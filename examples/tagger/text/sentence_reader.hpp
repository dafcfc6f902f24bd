#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tagger/text/line_reader.hpp"
#include "tagger/text/sentence.hpp"

namespace tagger {

/// Reads a sentence at a time. What leaves the words or their tags in doubt is a FileError that
/// reads "file:line: cause".
class SentenceReader {
 public:
  static constexpr std::size_t max_sentence_words = 1'000'000;
  static constexpr std::size_t max_sentence_bytes = std::size_t{256} << 20;

  virtual ~SentenceReader() = default;

  /// Replaces `sentence`, reusing its memory; false at the end. Waits for nothing beyond the line
  /// that closes it. A sentence may have no words.
  virtual bool read(Sentence& sentence) = 0;

  /// The file, as messages call it.
  [[nodiscard]] virtual const std::string& name() const = 0;

  [[nodiscard]] virtual InputFormat format() const = 0;

  /// The sentences that remain.
  std::vector<Sentence> read_all();
};

struct InputOptions {
  /// If it is not given: `columns` if a column is; else what the file's extension stands for,
  /// unless the content is CoNLL-U; else CoNLL-U.
  std::optional<InputFormat> format = {};

  /// Of a column file, counting from 1. At 0 they are guessed from the first sentence.
  std::size_t word_column = 0;
  std::size_t tag_column = 0;

  /// Plain text is of no use to the caller, so a ".txt" file is taken for columns.
  bool needs_tags = false;
};

/// Opens a file or a pipe; "-" is standard input.
std::unique_ptr<SentenceReader> open_sentences(const std::string& path,
                                               const InputOptions& options = {});

/// The same for lines from anywhere, whose name stands for the path.
std::unique_ptr<SentenceReader> open_sentences(LineReader lines, const InputOptions& options = {});

}  // namespace tagger
