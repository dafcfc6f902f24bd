#include "tagger/text/sentence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <autodiff/core/error.hpp>

namespace tagger {

bool fits_in_field(std::string_view tag) {
  return !tag.empty() &&
         std::ranges::none_of(tag, [](char c) { return c == '\t' || c == '\n' || c == '\r'; });
}

std::string_view Sentence::tag(std::size_t word, Column column) const {
  const std::string_view tag = view(words_[word].tag(column));
  return tag.empty() ? no_tag : tag;
}

void Sentence::append_to(std::string& out, Column column,
                         std::span<const std::string_view> tags) const {
  if (tags.size() != size()) {
    throw autodiff::ValueError(
        fmt::format("{} tags for a sentence of {} words", tags.size(), size()));
  }
  if (!std::ranges::all_of(tags, fits_in_field)) {
    throw autodiff::ValueError("a tag is empty, or holds a tab or a line break");
  }
  std::size_t copied = 0;
  for (std::size_t word = 0; word < size(); ++word) {
    const Field old = words_[word].tag(column);
    out.append(text_, copied, old.offset - copied).append(tags[word]);
    copied = old.offset + old.size;
  }
  out.append(text_, copied).push_back('\n');
}

}  // namespace tagger
