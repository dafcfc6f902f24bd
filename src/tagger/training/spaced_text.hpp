#pragma once

#include <string>
#include <vector>

#include "autodiff/core/random.hpp"
#include "tagger/common.hpp"
#include "tagger/model/string_counter.hpp"
#include "text/sentence.hpp"
#include "text/tokenizer.hpp"

namespace tagger {

/// The running text of treebanks, with its right tokens: what a splitter learns from.
struct SpacedText {
  struct GoldToken {
    Span span;
    std::string words;  ///< Of a multiword token, with `word_mark` between them; else empty.
    Index tag;          ///< Into `tags`: the UPOS of its words. -1 if they have none.
    bool ends_sentence = false;
  };

  /// One file's sentences follow each other until `end_file`.
  void add(const Sentence& sentence);

  /// Forgets the file's sentences if nothing in it showed where the spaces are.
  void end_file();

  std::string text;  ///< With LF before each paragraph, and nowhere else.
  std::vector<GoldToken> tokens;
  StringCounter tags;

 private:
  void attach_punctuation();

  std::size_t file_start_ = 0;  // in `tokens`
  bool shows_spacing_ = false;
  bool ends_with_space_ = true;
  autodiff::Rng rng_{0};
};

}  // namespace tagger
