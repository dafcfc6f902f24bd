#pragma once

#include <string>
#include <vector>

#include "text/sentence.hpp"
#include "text/tokenizer.hpp"

namespace autodiff::text {

/// A treebank's sentence as it was before it was split.
struct WrittenSentence {
  /// The text is the comment "# text" if that has just the tokens, and else follows SpaceAfter.
  explicit WrittenSentence(const Sentence& sentence);

  std::string text;
  std::vector<Sentence::Token> tokens;
  std::vector<Span> spans;  ///< Of each token in the text. One of only spaces has an empty span.

  /// Whether anything says where its spaces are.
  bool shows_spacing = true;

 private:
  bool find_tokens(const Sentence& sentence);
};

}  // namespace autodiff::text
