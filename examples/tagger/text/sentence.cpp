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

Sentence::Grammar Sentence::grammar(std::size_t word) const {
  Grammar grammar;
  if (!has_named_columns()) return grammar;
  std::size_t tab = words_[word].xpos.offset + words_[word].xpos.size;
  for (std::string_view* field : {&grammar.features, &grammar.head, &grammar.relation}) {
    const std::size_t start = tab + 1;
    tab = text_.find('\t', start);
    if (tab > start) *field = std::string_view(text_).substr(start, tab - start);
  }
  return grammar;
}

}  // namespace tagger
