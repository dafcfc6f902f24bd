#include "tagger/text/sentence.hpp"

#include <algorithm>

namespace tagger {

bool fits_in_field(std::string_view tag) {
  return !tag.empty() &&
         std::ranges::none_of(tag, [](char c) { return c == '\t' || c == '\n' || c == '\r'; });
}

std::string_view Sentence::tag(std::size_t word, Column column) const {
  const Field entity = words_[word].entity;
  const std::string_view tag = has_named_columns() && column == Column::ner
                                   ? std::string_view(entities_).substr(entity.offset, entity.size)
                                   : view(tag_field(word, column));
  return tag.empty() ? no_tag : tag;
}

std::vector<std::string_view> Sentence::comments() const {
  std::vector<std::string_view> comments;
  auto word = words_.begin();
  for (std::size_t start = 0, end = 0; start < text_.size(); start = end + 1) {
    end = text_.find('\n', start);
    const auto first_on_line = word;
    while (word != words_.end() && word->form.offset < end) ++word;
    if (text_[start] == '#' && word == first_on_line) {
      comments.emplace_back(text_.data() + start, end - start);
    }
  }
  return comments;
}

std::string_view Sentence::morphology(std::size_t word) const {
  if (!has_named_columns()) return no_tag;
  const Field xpos = words_[word].xpos;
  const std::string_view rest = std::string_view(text_).substr(xpos.offset + xpos.size + 1);
  return rest.starts_with('\t') ? no_tag : rest.substr(0, rest.find('\t'));
}

}  // namespace tagger
