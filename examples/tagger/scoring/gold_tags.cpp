#include "tagger/scoring/gold_tags.hpp"

#include <fmt/core.h>

#include "autodiff/core/error.hpp"
#include "tagger/model/blueprint.hpp"
#include "tagger/model/spelling.hpp"

namespace tagger {
namespace {

using autodiff::FileError;

bool has_tags(const Sentence& sentence, Column column) {
  for (std::size_t word = 0; word < sentence.size(); ++word) {
    if (sentence.tag(word, column) != no_tag) return true;
  }
  return false;
}

}  // namespace

bool GoldTags::is_tagged(const Sentence& sentence) {
  any_words_ = any_words_ || !sentence.empty();
  if (has_tags(sentence, column_)) {
    any_tags_ = true;
    return true;
  }
  for (const Column column : all_columns) {
    if (!other_column_ && has_tags(sentence, column)) other_column_ = column;
  }
  return false;
}

GoldTags::Tag GoldTags::add(const Sentence& sentence, std::size_t word) {
  const std::string_view spelling = sentence.tag(word, column_);
  if (const auto found = spellings_.find(spelling); found != spellings_.end()) return found->second;
  const std::int64_t line = sentence.line_number(word);
  if (spelling.size() > Blueprint::max_tag_bytes) {
    refuse(line,
           fmt::format("a tag is longer than the limit of {} bytes", Blueprint::max_tag_bytes));
  }
  auto& [name, tag] = *tags_.emplace(to_nfc(spelling), Tag{{}, std::ssize(tags_), line}).first;
  tag.name = name;
  if (tags_.size() > Blueprint::max_tags) {
    refuse(line, fmt::format("more than {} different tags", Blueprint::max_tags));
  }
  spellings_.emplace(spelling, tag);
  return tag;
}

void GoldTags::check_any() const {
  if (any_tags_) return;
  if (!any_words_) throw FileError(fmt::format("{}: the file has no sentences", file_));
  const std::string hint =
      other_column_ ? fmt::format(", only in the {} column", column_name(*other_column_)) : "";
  throw FileError(
      fmt::format("{}: no word has a tag in the {} column{}", file_, column_name(column_), hint));
}

void GoldTags::refuse(std::int64_t line, const std::string& cause) const {
  throw FileError(
      fmt::format("{}:{}: {}; is the {} column right?", file_, line, cause, column_name(column_)));
}

}  // namespace tagger
