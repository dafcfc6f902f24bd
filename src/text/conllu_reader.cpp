#include <algorithm>
#include <array>
#include <optional>

#include "text/fields.hpp"
#include "text/input_formats.hpp"
#include "text/misc_field.hpp"
#include "text/printable.hpp"
#include "text/sentence_builder.hpp"

namespace autodiff::text {
namespace {

constexpr std::ptrdiff_t column_count = 10;

void check_column_count(std::string_view line, const LineReader& lines, bool is_first) {
  const std::ptrdiff_t found = std::ranges::count(line, '\t') + 1;
  if (found == column_count) return;
  std::string_view hint;
  if (found > column_count && line.ends_with('\t')) hint = "; the line ends with a tab";
  if (found < column_count && line.find(' ') != npos) hint = "; are there spaces in place of tabs?";
  if (is_first && !resembles_conllu(line)) {
    hint = "; if this is not CoNLL-U, give --input-format columns, jsonl, text, raw or lines";
  }
  lines.fail("expected {} tab-separated columns, found {}{}", column_count, found, hint);
}

// ID, FORM, LEMMA, UPOS, XPOS and FEATS, of a line whose column count is right.
std::array<std::string_view, 6> leading_fields(std::string_view line) {
  std::array<std::string_view, 6> fields;
  for (std::string_view& field : fields) {
    field = {line.begin(), std::ranges::find(line, '\t')};
    line.remove_prefix(field.size() + 1);
  }
  return fields;
}

// "3" is a word, "3-4" a multiword range and "3.1" an empty node.
struct Id {
  enum class Kind { word, range, empty_node };

  Kind kind;
  std::size_t first;
  std::size_t second;
};

std::optional<Id> parse_id(std::string_view text) {
  if (const auto word = parse_number(text)) return Id{Id::Kind::word, *word, *word};
  const std::size_t mark = text.find_first_of("-.");
  if (mark == npos) return std::nullopt;
  const auto first = parse_number(text.substr(0, mark));
  const auto second = parse_number(text.substr(mark + 1));
  if (!first || !second) return std::nullopt;
  return Id{text[mark] == '-' ? Id::Kind::range : Id::Kind::empty_node, *first, *second};
}

/// Reads CoNLL-U a sentence at a time. What has one plain meaning is read, even if the standard
/// forbids it (extra blank lines, a misplaced comment, an empty HEAD); what leaves the words or
/// their tags in doubt is a FileError that reads "file:line: cause".
class ConlluReader final : public SentenceReader {
 public:
  ConlluReader(LineReader lines, const InputOptions& options)
      : SentenceReader(std::move(lines), InputFormat::conllu),
        entity_prefix_(options.misc_key + "=") {}

  /// Every line that is not blank is part of some sentence.
  bool read(Sentence& sentence) override {
    SentenceBuilder builder(sentence, format(), &lines_);
    range_end_ = 0;
    while (const auto line = lines_.next()) {
      if (is_blank(*line)) {
        if (builder.has_lines()) break;
        continue;
      }
      builder.add_line(*line, lines_.line_number());
      if (line->starts_with('#')) {
        builder.add_comment(*line);
      } else {
        add_token(*line, builder);
      }
    }
    if (range_end_ > sentence.size()) {
      lines_.fail_at(range_line_, "the range ends at word {}, but the sentence has {}", range_end_,
                     sentence.size());
    }
    return builder.has_lines();
  }

 private:
  // Checks the sentence's latest line, and notes it if it is a word.
  void add_token(std::string_view line, SentenceBuilder& sentence) {
    check_column_count(line, lines_, !std::exchange(has_tokens_, true));
    const auto [id, form, lemma, upos, xpos, feats] = leading_fields(line);
    const std::string_view misc = line.substr(line.rfind('\t') + 1);
    auto [entity, space_after] = read_misc(misc, entity_prefix_);
    if (!check_id(id, sentence.words())) {
      if (range_line_ != lines_.line_number()) return;
      space_after_range_ = space_after;
      sentence.add_multiword_token(form, range_end_ - sentence.words());
      return;
    }
    if (form.empty()) lines_.fail("the word's form is empty");
    for (const std::string_view tag : {upos, xpos}) {
      if (tag.starts_with(' ') || tag.ends_with(' ')) {
        lines_.fail("the tag {} starts or ends with a space", in_quotes(tag));
      }
    }
    if (const std::size_t word = sentence.words() + 1; word <= range_end_) {
      space_after = word == range_end_ && space_after_range_;
    }
    if (entity.find('%') != npos) entity = unescaped_ = unescaped(entity);
    sentence.add_word({.form = form,
                       .tags = {upos, xpos, feats, lemma, entity},
                       .misc = misc,
                       .space_after = space_after});
  }

  // Fails unless the ID may come next. Returns whether it is a word's.
  bool check_id(std::string_view id, std::size_t words_before) {
    const std::optional<Id> parsed = parse_id(id);
    if (!parsed) lines_.fail("the ID {} is not like 3, 3-4 or 3.1", in_quotes(id));
    const auto [kind, first, second] = *parsed;
    if (kind == Id::Kind::empty_node) {
      if (first == words_before) return false;
      lines_.fail("the empty node {} must follow word {}, not word {}", id, first, words_before);
    }
    if (first != words_before + 1) {
      lines_.fail("expected word {}, found the ID {}{}", words_before + 1, id,
                  first == 1 ? "; is a blank line missing between sentences?" : "");
    }
    if (kind == Id::Kind::word) return true;
    if (second < first) lines_.fail("the range {} runs backwards", id);
    if (first <= range_end_) {
      lines_.fail("the range {} overlaps the one on line {}", id, range_line_);
    }
    range_end_ = second;
    range_line_ = lines_.line_number();
    return false;
  }

  std::string entity_prefix_;
  std::string unescaped_;
  bool has_tokens_ = false;
  std::size_t range_end_ = 0;  // the last word of the sentence's latest multiword range
  std::int64_t range_line_ = 0;
  bool space_after_range_ = true;
};

}  // namespace

std::unique_ptr<SentenceReader> open_conllu(LineReader lines, const InputOptions& options) {
  return std::make_unique<ConlluReader>(std::move(lines), options);
}

}  // namespace autodiff::text
