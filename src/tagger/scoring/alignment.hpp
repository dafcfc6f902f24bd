#pragma once

// Matches two splittings of one text, by the rules of the CoNLL 2018 shared task:
// https://universaldependencies.org/conll18/evaluation.html

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tagger/common.hpp"
#include "text/sentence.hpp"
#include "text/tokenizer.hpp"

namespace tagger {

/// Sentences as spans of their text without its spaces, which is the same however it is split.
struct Splitting {
  struct Word {
    Span token;
    std::string form;  ///< In lower case.
    bool is_in_multiword_token;
  };

  void add(const Sentence& sentence);

  std::vector<Span> sentences;
  std::vector<Span> tokens;
  std::vector<Word> words;
};

/// How many spans both have. Each list is in order.
std::int64_t count_shared(std::span<const Span> gold, std::span<const Span> guessed);

/// The indices of each gold word and the guessed word that stands for it. Words match if their
/// tokens do; around multiword tokens, the longest common subsequence of the forms does.
std::vector<std::pair<std::size_t, std::size_t>> align_words(const Splitting& gold,
                                                             const Splitting& guessed);

}  // namespace tagger
