#pragma once

#include <cstdio>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "tagger/text/sentence.hpp"

namespace tagger {

/// Writes sentences back as UTF-8 with LF. A failed write is a FileError that names the stream.
class ConlluWriter {
 public:
  /// The stream stays the caller's.
  explicit ConlluWriter(std::FILE* stream = stdout, std::string name = "<stdout>")
      : stream_(stream), name_(std::move(name)) {}

  /// Writes the sentence with `column` replaced by `tags`, one for each word.
  void write(const Sentence& sentence, Column column, std::span<const std::string_view> tags);

  /// Call it before waiting for input, and at the end: until then output may be held back, and a
  /// failure unnoticed.
  void flush();

 private:
  [[noreturn]] void fail() const;

  std::FILE* stream_;
  std::string name_;
  std::string buffer_;
};

}  // namespace tagger
