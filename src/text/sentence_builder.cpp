#include "text/sentence_builder.hpp"

#include <functional>

#include "text/sentence_reader.hpp"

namespace autodiff::text {
namespace {

Sentence::Field field_at(std::size_t offset, std::size_t size) {
  return {static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(size)};
}

}  // namespace

SentenceBuilder::SentenceBuilder(Sentence& sentence, InputFormat format, const LineReader* lines)
    : sentence_(sentence), lines_(lines) {
  sentence.text_.clear();
  sentence.copies_.clear();
  sentence.words_.clear();
  sentence.slots_.clear();
  sentence.multiword_tokens_.clear();
  sentence.comments_.clear();
  sentence.origin_ = {};
  sentence.frame_ = {};
  sentence.line_number_ = 0;
  sentence.format_ = format;
}

void SentenceBuilder::set_text(std::string_view text, std::int64_t line_number,
                               Sentence::Origin origin) {
  add_line(text, line_number);
  sentence_.text_.pop_back();
  sentence_.origin_ = origin;
}

void SentenceBuilder::add_line(std::string_view line, std::int64_t line_number) {
  add_margin(line);
  if (sentence_.line_number_ == 0) sentence_.line_number_ = line_number;
  line_number_ = line_number;
}

void SentenceBuilder::add_margin(std::string_view line) {
  check_room(line.size());
  line_start_ = sentence_.text_.size();
  sentence_.text_.append(line).push_back('\n');
  line_ = line;
}

void SentenceBuilder::add_comment(std::string_view comment) {
  sentence_.comments_.push_back(place(comment));
}

void SentenceBuilder::add_word(const WordParts& parts) {
  if (words() == SentenceReader::max_sentence_words)
    refuse_beyond(fmt::format("{} words", words()));
  sentence_.words_.push_back(
      {.form = place(parts.form),
       .tags = place_all(parts.tags),
       .source = place(parts.source),
       .misc = place(parts.misc),
       .line = static_cast<std::uint32_t>(line_number_ - sentence_.line_number_),
       .space_after = parts.space_after});
}

void SentenceBuilder::add_slots(const PerColumn<std::string_view>& slots) {
  sentence_.slots_.push_back(place_all(slots));
}

void SentenceBuilder::add_multiword_token(std::string_view form, std::size_t words,
                                          std::string_view source) {
  sentence_.multiword_tokens_.push_back({place(form), place(source), sentence_.size(), words});
}

PerColumn<Sentence::Field> SentenceBuilder::place_all(const PerColumn<std::string_view>& parts) {
  PerColumn<Sentence::Field> fields;
  for (std::size_t kind = 0; kind < parts.size(); ++kind) fields[kind] = place(parts[kind]);
  return fields;
}

// A part that was left out is empty, and at the end of the line.
Sentence::Field SentenceBuilder::place(std::string_view part) {
  if (part.data() == nullptr) return field_at(line_start_ + line_.size(), 0);
  constexpr std::less_equal<const char*> in_order;
  if (in_order(line_.data(), part.data()) &&
      in_order(part.data() + part.size(), line_.data() + line_.size())) {
    return field_at(line_start_ + (part.data() - line_.data()), part.size());
  }
  check_room(part.size());
  const std::size_t start = sentence_.copies_.size();
  sentence_.copies_.append(part);
  return field_at(Sentence::first_copy + start, part.size());
}

void SentenceBuilder::check_room(std::size_t bytes) const {
  constexpr std::size_t limit = SentenceReader::max_sentence_bytes;
  if (sentence_.text_.size() + sentence_.copies_.size() + bytes < limit) return;
  refuse_beyond(fmt::format("{} MiB", limit >> 20));
}

void SentenceBuilder::refuse_beyond(const std::string& limit) const {
  const std::string cause = "the sentence is longer than the limit of " + limit;
  if (lines_ == nullptr) throw ValueError(cause);
  lines_->fail("{}", cause);
}

}  // namespace autodiff::text
