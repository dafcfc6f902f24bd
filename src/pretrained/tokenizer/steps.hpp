#pragma once

// The steps of a "tokenizer.json", each made from its part of the file. Making one throws FileError
// if it is damaged or not implemented. All text is valid UTF-8.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "pretrained/json.hpp"

namespace autodiff::pretrained {

using Normalizer = std::function<std::string(std::string)>;
Normalizer read_normalizer(const Json& json);

/// SentencePiece's table of replacements, from its base64 text.
Normalizer read_character_map(const std::string& base64);

/// Cuts text into words, none of which is empty. For text that is `one_word` already, a space is
/// taken to come before it.
using PreTokenizer = std::function<std::vector<std::string>(std::string)>;
PreTokenizer read_pre_tokenizer(const Json& json, bool one_word);

struct PieceModel {
  /// Appends the ids of a word's pieces.
  std::function<void(std::string_view, std::vector<Index>&)> cut;
  Index size;  ///< One more than the largest id.
};
PieceModel read_piece_model(const Json& json);

inline Index piece_id(const Json& value) { return whole_number(value, "a piece's id", 0, 1 << 24); }

}  // namespace autodiff::pretrained
