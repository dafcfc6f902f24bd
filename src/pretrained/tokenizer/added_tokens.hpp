#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "pretrained/json.hpp"

namespace autodiff::pretrained {

/// Tokens such as "[MASK]", which are found in a text before it is cut into words.
class AddedTokens {
 public:
  /// Either one of the tokens, or the text between them, whose id is -1. Neither is empty.
  struct Part {
    std::string_view text;
    Index id;
  };

  /// `token` is its entry in the file.
  void add(const std::string& text, const Json& token);

  /// Where two overlap, the earlier and then the longer is taken.
  [[nodiscard]] std::vector<Part> split(std::string_view text) const;

  /// One more than the largest id.
  [[nodiscard]] Index size() const { return size_; }

 private:
  struct Token {
    Index id;
    bool takes_space_before;
    bool takes_space_after;
  };
  using Tokens = std::map<std::string, Token, std::less<>>;

  [[nodiscard]] const Tokens::value_type* longest_at_start(std::string_view text) const;

  Tokens tokens_;
  Index size_ = 0;
};

}  // namespace autodiff::pretrained
