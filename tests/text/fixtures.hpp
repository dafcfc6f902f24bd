#pragma once

#include <algorithm>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "text/input_formats.hpp"
#include "text/sentence_writer.hpp"

namespace autodiff::text {

/// Thrown where reading from a real pipe would have waited.
struct WouldWait : std::logic_error {
  WouldWait() : std::logic_error("the reader would wait for input") {}
};

struct Delivery {
  std::size_t piece = std::string::npos;  // the most bytes that one read gives
  bool stays_open = false;                // like a pipe whose writer awaits an answer
};

class StringSource final : public ByteSource {
 public:
  StringSource(std::string bytes, Delivery delivery)
      : bytes_(std::move(bytes)), delivery_(delivery) {}

  std::size_t read(std::span<char> buffer) override {
    if (given_ == bytes_.size() && delivery_.stays_open) throw WouldWait();
    const std::size_t count =
        bytes_.copy(buffer.data(), std::min(buffer.size(), delivery_.piece), given_);
    given_ += count;
    return count;
  }

 private:
  std::string bytes_;
  Delivery delivery_;
  std::size_t given_ = 0;
};

/// Reads `bytes` as a file named "in".
inline LineReader lines_of(std::string bytes, Delivery delivery = {}) {
  return {std::make_unique<StringSource>(std::move(bytes), delivery), "in"};
}

inline std::vector<Sentence> read_all(const std::unique_ptr<SentenceReader>& reader) {
  std::vector<Sentence> sentences;
  for (Sentence sentence; reader->read(sentence);) sentences.push_back(sentence);
  return sentences;
}

inline std::vector<Sentence> sentences_of(std::string bytes, const InputOptions& options = {}) {
  return read_all(open_sentences(lines_of(std::move(bytes)), options));
}

/// The words with the file's main tags, or CoNLL-U's entity tags. It is like "a/X b/Y; c", where
/// '+' in place of a space means that there is none.
inline std::string summary(const std::string& text, const InputOptions& options) {
  const auto reader = open_sentences(lines_of(text), options);
  std::string out;
  for (const Sentence& sentence : read_all(reader)) {
    if (!sentence.empty() && !out.empty()) out += "; ";
    for (std::size_t word = 0; word < sentence.size(); ++word) {
      if (word > 0) out += sentence.space_after(word - 1) ? ' ' : '+';
      out += sentence.form(word);
      const std::string_view tag = sentence.tag(word, reader->column().value_or(Column::ner));
      if (tag != no_tag) out.append("/").append(tag);
    }
  }
  return out;
}

/// The sentences as they are written when every word gets the same guesses, in each of the columns.
inline std::string retagged(std::span<const Sentence> sentences, const OutputOptions& options,
                            std::span<const Guess> guesses,
                            const std::vector<Column>& columns = {Column::upos}) {
  std::string out;
  for (const Sentence& sentence : sentences) {
    std::vector<Guess> all;
    for (std::size_t word = 0; word < sentence.size(); ++word) {
      all.insert(all.end(), guesses.begin(), guesses.end());
    }
    std::vector<Guesses> tagging;
    tagging.reserve(columns.size());
    for (const Column column : columns) tagging.emplace_back(column, all, guesses.size());
    append_tagged(out, sentence, tagging, options);
  }
  return out;
}

struct CloseStream {
  void operator()(std::FILE* stream) const { std::fclose(stream); }
};
using Stream = std::unique_ptr<std::FILE, CloseStream>;

}  // namespace autodiff::text
