#pragma once

#include <cstdio>
#include <string>
#include <utility>

#include "text/guess.hpp"
#include "text/sentence.hpp"

namespace autodiff::text {

enum class OutputFormat {
  conllu,
  columns,
  jsonl,
  own_jsonl,  ///< The objects of JSON Lines input, with their own keys. Else as `jsonl`.
};

/// A file with a column for tags keeps its format, and text becomes CoNLL-U.
constexpr OutputFormat usual_output(InputFormat input) {
  if (input == InputFormat::jsonl) return OutputFormat::own_jsonl;
  return input == InputFormat::columns ? OutputFormat::columns : OutputFormat::conllu;
}

struct OutputOptions {
  OutputFormat format = OutputFormat::conllu;
  bool probabilities = false;  ///< Of each word's tag, and of any runners-up in the guesses.
  std::string entity_prefix = "NER=";  ///< In CoNLL-U's MISC.
};

/// Appends a sentence with its words' guesses, as UTF-8 with LF. One that came in the same format
/// is copied with only its tags replaced. Throws ValueError, and appends nothing, if the count of
/// guesses is wrong or a tag or word would break the format.
void append_tagged(std::string& out, const Sentence& sentence, Tagging tagging,
                   const OutputOptions& options = {});

/// Writes tagged sentences to a stream. A failed write is a FileError that names it.
class SentenceWriter {
 public:
  /// The stream stays the caller's.
  explicit SentenceWriter(OutputOptions options, std::FILE* stream = stdout,
                          std::string name = "<stdout>")
      : options_(std::move(options)), stream_(stream), name_(std::move(name)) {}

  void write(const Sentence& sentence, Tagging tagging);

  /// Call it before waiting for input, and at the end: until then output may be held back, and a
  /// failure unnoticed.
  void flush();

 private:
  OutputOptions options_;
  std::FILE* stream_;
  std::string name_;
  std::string buffer_;
};

}  // namespace autodiff::text
