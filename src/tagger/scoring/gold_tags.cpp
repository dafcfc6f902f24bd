#include "tagger/scoring/gold_tags.hpp"

#include <algorithm>

#include "tagger/model/network_spec.hpp"
#include "text/misc_field.hpp"
#include "text/printable.hpp"
#include "text/tag_kinds.hpp"
#include "text/unicode.hpp"

namespace tagger {
namespace {

bool has_tags(const Sentence& sentence, Column column) {
  for (std::size_t word = 0; word < sentence.size(); ++word) {
    if (sentence.tag(word, column) != no_tag) return true;
  }
  return false;
}

}  // namespace

GoldTags::GoldTags(std::string file, Column column, std::span<const std::string> known)
    : file_(std::move(file)),
      column_(column),
      blanks_may_be_outside_(column != Column::feats && column != Column::lemma) {
  if (column != Column::feats) spellings_.emplace(no_tag, Tag{no_tag, -1, 0});
  for (const std::string& tag : known) usual_spelling(tag);
  const auto outside = std::ranges::find_if(known, is_outside);
  outside_ = outside == known.end() ? outside_tag : *outside;
}

bool GoldTags::is_tagged(const Sentence& sentence) {
  any_words_ = any_words_ || !sentence.empty();
  if (has_tags(sentence, column_)) {
    any_tags_ = true;
    return true;
  }
  for (const Column column : all_columns) {
    if (!other_column_ && has_tags(sentence, column)) other_column_ = column;
  }
  for (std::size_t word = 0;
       column_ == Column::ner && !any_tags_ && other_key_.empty() && word < sentence.size();
       ++word) {
    other_key_ = key_of_entity_tag(sentence.view(sentence.misc_field(word)));
  }
  // A word may well have no features.
  return column_ == Column::feats &&
         (has_tags(sentence, Column::upos) || has_tags(sentence, Column::xpos));
}

GoldTags::Tag GoldTags::add(const Sentence& sentence, std::size_t word) {
  const std::string_view spelling = sentence.tag(word, column_);
  if (const auto found = spellings_.find(spelling); found != spellings_.end()) return found->second;
  const std::int64_t line = sentence.line_number(word);
  const bool is_limited = column_ != Column::lemma;  // a model holds their edit scripts instead
  if (is_limited && spelling.size() > OutputSpec::max_tag_bytes) {
    refuse(line,
           fmt::format("a tag is longer than the limit of {} bytes", OutputSpec::max_tag_bytes));
  }
  auto& [name, tag] =
      *tags_.emplace(usual_spelling(to_nfc(spelling)), Tag{{}, std::ssize(tags_), line}).first;
  tag.name = name;
  if (is_outside(name) || (column_ != Column::ner && !is_entity_tag(name)))
    blanks_may_be_outside_ = false;
  if (is_limited && tags_.size() > OutputSpec::max_tags) {
    refuse(line, fmt::format("more than {} different tags", OutputSpec::max_tags));
  }
  spellings_.emplace(spelling, tag);
  return tag;
}

std::string GoldTags::usual_spelling(std::string tag) {
  if (column_ != Column::ner) return tag;
  return entity_spellings_.try_emplace(EntityTag(tag).meaning(), tag).first->second;
}

void GoldTags::check_any() const {
  if (any_tags_) return;
  if (!any_words_) fail<FileError>("{}: the file has no sentences", file_);
  if (!other_key_.empty()) {
    fail<FileError>("{}: the entity tags are under another key in MISC; give --misc-key {}", file_,
                    in_quotes(other_key_));
  }
  const std::string hint =
      other_column_ ? fmt::format(", only in the {} column", column_name(*other_column_)) : "";
  fail<FileError>("{}: no word has a tag in the {} column{}", file_, column_name(column_), hint);
}

void GoldTags::refuse(std::int64_t line, const std::string& cause) const {
  fail<FileError>("{}:{}: {}; is the {} column right?", file_, line, cause, column_name(column_));
}

}  // namespace tagger
