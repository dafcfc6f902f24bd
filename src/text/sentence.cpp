#include "text/sentence.hpp"

#include <algorithm>

namespace autodiff::text {

bool fits_in_field(std::string_view tag) {
  return !tag.empty() &&
         std::ranges::none_of(tag, [](char c) { return c == '\t' || c == '\n' || c == '\r'; });
}

std::string_view Sentence::tag(std::size_t word, Column column) const {
  const std::string_view tag = view(words_[word].tags[index_of(column)]);
  return tag.empty() ? no_tag : tag;
}

std::vector<std::string_view> Sentence::comments() const {
  std::vector<std::string_view> comments;
  comments.reserve(comments_.size());
  for (const Field comment : comments_) comments.push_back(view(comment));
  return comments;
}

Sentence::Grammar Sentence::grammar(std::size_t word) const {
  Grammar grammar;
  if (format_ != InputFormat::conllu) return grammar;
  const Field xpos = tag_field(word, Column::xpos);
  std::size_t tab = xpos.offset + xpos.size;
  for (std::string_view* field : {&grammar.features, &grammar.head, &grammar.relation}) {
    const std::size_t start = tab + 1;
    tab = text_.find('\t', start);
    if (tab > start) *field = std::string_view(text_).substr(start, tab - start);
  }
  return grammar;
}

}  // namespace autodiff::text
