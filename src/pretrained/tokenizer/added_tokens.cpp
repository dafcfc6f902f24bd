#include "pretrained/tokenizer/added_tokens.hpp"

#include <unicode/uchar.h>

#include "pretrained/tokenizer/steps.hpp"
#include "text/utf8.hpp"

namespace autodiff::pretrained {

void AddedTokens::add(const std::string& text, const Json& token) {
  require(token, "single_word", false);
  const Index id = piece_id(member(token, "id"));
  size_ = std::max(size_, id + 1);
  if (!text.empty())
    tokens_[text] = {id, value_or(token, "lstrip", false), value_or(token, "rstrip", false)};
}

// The last token that is not after the text either starts it, or shares more with it than any that
// does.
const AddedTokens::Tokens::value_type* AddedTokens::longest_at_start(std::string_view text) const {
  for (auto next = tokens_.upper_bound(text); next != tokens_.begin();
       next = tokens_.upper_bound(text)) {
    const auto& candidate = *std::prev(next);
    if (text.starts_with(candidate.first)) return &candidate;
    text = text.substr(0, std::ranges::mismatch(text, candidate.first).in1 - text.begin());
  }
  return nullptr;
}

std::vector<AddedTokens::Part> AddedTokens::split(std::string_view text) const {
  std::vector<Part> parts;
  for (std::size_t at = 0; at < text.size();) {
    const auto* found = longest_at_start(text.substr(at));
    if (found == nullptr) {
      ++at;
      continue;
    }
    const auto& [content, token] = *found;
    std::string_view before = text.substr(0, at);
    while (token.takes_space_before && u_isUWhiteSpace(text::last_code(before)) != 0) {
      before.remove_suffix(text::last_code_points(before, 1).size());
    }
    if (!before.empty()) parts.push_back({before, -1});
    parts.push_back({content, token.id});
    text.remove_prefix(std::exchange(at, 0) + content.size());
    while (token.takes_space_after && u_isUWhiteSpace(text::first_code(text)) != 0) {
      text.remove_prefix(text::first_code_points(text, 1).size());
    }
  }
  if (!text.empty()) parts.push_back({text, -1});
  return parts;
}

}  // namespace autodiff::pretrained
