#include "text/sentence.hpp"

#include <algorithm>

#include "text/errors.hpp"
#include "text/fields.hpp"
#include "text/printable.hpp"

namespace autodiff::text {

std::string column_names(std::span<const Column> columns) {
  std::string names;
  for (const Column column : columns) names.append(names.empty() ? "" : ",") += column_name(column);
  return names;
}

std::vector<Column> parse_columns(std::string_view names) {
  std::vector<Column> columns;
  for (const std::string_view name : split_at(names, ',')) {
    const std::optional<Column> column = column_named(name);
    if (!column) {
      fail<ValueError>("{} is not one of upos, xpos, feats, lemma, ner", in_quotes(name));
    }
    if (std::ranges::count(columns, *column) == 0) columns.push_back(*column);
  }
  std::ranges::sort(columns);
  return columns;
}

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

std::optional<std::string_view> Sentence::comment(std::string_view key) const {
  for (const Field field : comments_) {
    const std::string_view line = view(field).substr(1);
    const std::size_t equals = line.find('=');
    const std::string_view name = trimmed(line.substr(0, equals));
    if (!name.starts_with(key)) continue;
    if (name.size() > key.size() && name.substr(key.size()) != " id") continue;
    return equals == npos ? std::string_view() : trimmed(line.substr(equals + 1));
  }
  return std::nullopt;
}

std::vector<Sentence::Token> Sentence::tokens() const {
  std::vector<Token> tokens;
  tokens.reserve(size());
  auto multiword = multiword_tokens_.begin();
  for (std::size_t word = 0; word < size(); word += tokens.back().words) {
    const bool is_next = multiword != multiword_tokens_.end() && multiword->first_word == word;
    tokens.push_back(is_next ? *multiword++ : Token{words_[word].form, words_[word].source, word});
  }
  return tokens;
}

Sentence::Grammar Sentence::grammar(std::size_t word) const {
  Grammar grammar;
  if (format_ != InputFormat::conllu) return grammar;
  std::size_t tab = tag_field(word, Column::feats).end();
  for (std::string_view* field : {&grammar.head, &grammar.relation}) {
    const std::size_t start = tab + 1;
    tab = text_.find('\t', start);
    if (tab > start) *field = std::string_view(text_).substr(start, tab - start);
  }
  return grammar;
}

}  // namespace autodiff::text
