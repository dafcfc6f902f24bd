#pragma once

// Between words and the pieces that a pretrained encoder reads.

#include <span>
#include <vector>

#include "autodiff/core/ragged.hpp"
#include "tagger/model/network_spec.hpp"

namespace tagger {

/// Some sentences as an encoder's sequences. A sentence that has too many pieces for one is cut
/// into windows that overlap by half, and a word is read from the one in whose middle it is. A word
/// without pieces is read from a sequence of its own, "_".
struct Windows {
  autodiff::Ragged pieces;         ///< Their ids, with the special ones.
  autodiff::Tensor word_at_piece;  ///< The word that each piece starts, or -1.
  autodiff::Tensor piece_of_word;  ///< The piece whose hidden state is the word's vector.
};

class WordPieces {
 public:
  /// The spec has a pretrained encoder.
  explicit WordPieces(const NetworkSpec& spec);

  /// A sequence of ids for each word. It is empty if the tokenizer drops the word, as it may a soft
  /// hyphen.
  [[nodiscard]] autodiff::Ragged cut(std::span<const Word> words) const;

  /// From the words' pieces, and the lengths of their sentences.
  [[nodiscard]] Windows windows(const autodiff::Ragged& pieces,
                                const autodiff::Layout& sentences) const;

 private:
  autodiff::pretrained::Tokenizer tokenizer_;
  Normalization normalization_;
  bool plain_quotes_;
  std::vector<Index> before_, after_;  // the special pieces
  std::vector<Index> placeholder_;     // those of "_"
  Index room_;                         // for others, in a window
};

}  // namespace tagger
