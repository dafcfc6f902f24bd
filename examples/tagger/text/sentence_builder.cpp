#include "tagger/text/sentence_builder.hpp"

#include <fmt/core.h>

#include "tagger/text/misc_field.hpp"
#include "tagger/text/sentence_reader.hpp"

namespace tagger {
namespace {

Sentence::Field field_at(std::size_t offset, std::size_t size) {
  return {static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(size)};
}

}  // namespace

SentenceBuilder::SentenceBuilder(Sentence& sentence, InputFormat format, const LineReader& lines)
    : sentence_(sentence), lines_(lines) {
  sentence.text_.clear();
  sentence.entities_.clear();
  sentence.words_.clear();
  sentence.format_ = format;
}

void SentenceBuilder::add_line(std::string_view line, std::int64_t line_number) {
  constexpr std::size_t limit = SentenceReader::max_sentence_bytes;
  if (sentence_.text_.size() + line.size() >= limit) {
    lines_.fail_at(line_number,
                   fmt::format("the sentence is longer than the limit of {} MiB", limit >> 20));
  }
  if (!has_lines()) sentence_.line_number_ = line_number;
  sentence_.text_.append(line).push_back('\n');
  line_ = line;
  line_number_ = line_number;
}

void SentenceBuilder::add_word(const WordParts& parts) {
  if (words() == SentenceReader::max_sentence_words) {
    lines_.fail_at(line_number_,
                   fmt::format("the sentence is longer than the limit of {} words", words()));
  }
  std::string& entities = sentence_.entities_;
  const std::size_t entity_start = entities.size();
  if (!parts.entity.empty()) append_unescaped(entities, parts.entity);
  sentence_.words_.push_back(
      {.form = place(parts.form),
       .tag = place(parts.tag),
       .xpos = place(parts.xpos),
       .misc = place(parts.misc),
       .entity = field_at(entity_start, entities.size() - entity_start),
       .line = static_cast<std::uint32_t>(line_number_ - sentence_.line_number_),
       .space_after = parts.space_after});
}

// A part that was left out is empty, and at the end of the line.
Sentence::Field SentenceBuilder::place(std::string_view part) const {
  const std::size_t line_end = sentence_.text_.size() - 1;
  if (part.data() == nullptr) return field_at(line_end, 0);
  return field_at(line_end - line_.size() + (part.data() - line_.data()), part.size());
}

}  // namespace tagger
