#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "autodiff/core/dtype.hpp"
#include "tagger/common.hpp"
#include "text/sentence.hpp"

namespace tagger {

/// All that a model sees of a word. The form is a view of text that something else keeps.
struct Word {
  std::string_view form;
  bool space_after = true;
  std::uint8_t pairing = 0;  ///< For the splitter: see PairCounts::pairing.
};

/// The words of some sentences, end to end.
struct WordBatch {
  /// Enough for full speed, and few enough to keep memory flat however much there is to tag.
  static constexpr std::size_t enough_words = 4096;

  [[nodiscard]] bool is_full() const { return words.size() >= enough_words; }

  void add(const Sentence& sentence) {
    for (std::size_t word = 0; word < sentence.size(); ++word) {
      words.push_back({sentence.form(word), sentence.space_after(word)});
    }
    lengths.push_back(static_cast<Index>(sentence.size()));
  }

  std::vector<Word> words;
  std::vector<Index> lengths;
};

}  // namespace tagger
