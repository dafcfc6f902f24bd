// Written as text, and not through nlohmann-json: an input object comes back byte for byte around
// its new tags, and probabilities have four decimals.

#include <fmt/format.h>

#include <iterator>
#include <vector>

#include "text/entities.hpp"
#include "text/output_formats.hpp"
#include "text/printable.hpp"
#include "text/utf8.hpp"

namespace autodiff::text {
namespace {

template <class AppendItem>
void append_list(std::string& out, std::size_t count, AppendItem append_item) {
  out.push_back('[');
  for (std::size_t i = 0; i < count; ++i) {
    if (i > 0) out.append(", ");
    append_item(i);
  }
  out.push_back(']');
}

std::string& append_key(std::string& out, std::string_view key) {
  append_json_string(out.append(", "), key);
  return out.append(": ");
}

void append_comment_keys(std::string& out, const Sentence& sentence) {
  if (const auto id = sentence.comment("sent_id")) append_json_string(append_key(out, "id"), *id);
  if (sentence.comment("newdoc")) append_key(out, "newdoc").append("true");
  if (sentence.comment("newpar")) append_key(out, "newpar").append("true");
}

void append_runners_up(std::string& out, std::span<const Guess> runners_up) {
  append_list(out, runners_up.size(), [&](std::size_t rank) {
    append_json_string(out.append("{\"tag\": "), runners_up[rank].tag);
    append_probability(out.append(", \"probability\": "), runners_up[rank].probability);
    out.push_back('}');
  });
}

// The list of tags, and any keys that go with it.
void append_guesses(std::string& out, Guesses guesses, const OutputOptions& options,
                    const std::string& key_prefix) {
  append_list(out, guesses.size(),
              [&](std::size_t word) { append_json_string(out, guesses.tag(word)); });
  if (!options.probabilities) return;
  append_list(append_key(out, key_prefix + "probabilities"), guesses.size(),
              [&](std::size_t word) { append_probability(out, guesses[word][0].probability); });
  append_list(append_key(out, key_prefix + "runners_up"), guesses.size(),
              [&](std::size_t word) { append_runners_up(out, guesses[word].subspan(1)); });
}

void append_copied_record(std::string& out, const Sentence& sentence, Tagging tagging,
                          const OutputOptions& options) {
  const Sentence::Frame& frame = sentence.frame();
  const auto list_of = [&](const Guesses& each) {
    return frame.tag_lists[index_of(each.column())];
  };
  std::vector<Guesses> from_the_left(tagging.begin(), tagging.end());
  std::ranges::sort(from_the_left, {}, [&](const Guesses& each) { return list_of(each).offset; });
  std::size_t copied = 0;
  for (const Guesses& guesses : from_the_left) {
    out.append(sentence.text(), copied, list_of(guesses).offset - copied);
    append_guesses(out, guesses, options, frame.probabilities_prefixes[index_of(guesses.column())]);
    copied = list_of(guesses).end();
  }
  out.append(sentence.text(), copied);
}

/// Writes where the words of a sentence of untokenized text stand in the input, in code points.
class Offsets {
 public:
  explicit Offsets(const Sentence& sentence) : sentence_(sentence) {
    if (!is_untokenized(sentence.format()) || is_ascii(sentence.text())) return;
    code_points_.push_back(0);
    for (const char byte : sentence.text()) {
      code_points_.push_back(code_points_.back() + (begins_code_point(byte) ? 1 : 0));
    }
  }

  void append_pair(std::string& out, std::size_t word) const {
    const Sentence::Field source = sentence_.source(word);
    fmt::format_to(std::back_inserter(out), "[{}, {}]", at(source.offset), at(source.end()));
  }

  /// The keys "text", "start" and "end" of the words [begin, end), if the input has them.
  void append_keys(std::string& out, std::size_t begin, std::size_t end) const {
    if (!is_untokenized(sentence_.format())) return;
    const std::uint32_t first = sentence_.source(begin).offset;
    const std::uint32_t last = sentence_.source(end - 1).end();
    append_json_string(append_key(out, "text"), sentence_.view({first, last - first}));
    fmt::format_to(std::back_inserter(out), R"(, "start": {}, "end": {})", at(first), at(last));
  }

 private:
  [[nodiscard]] std::size_t at(std::size_t byte) const {
    return sentence_.origin().code_points + (code_points_.empty() ? byte : code_points_[byte]);
  }

  const Sentence& sentence_;
  std::vector<std::uint32_t> code_points_;  // before each byte; empty for ASCII
};

void append_span(std::string& out, const Offsets& offsets, std::size_t begin, std::size_t end) {
  fmt::format_to(std::back_inserter(out), R"("words": [{}, {}])", begin, end);
  offsets.append_keys(out, begin, end);
  out.push_back('}');
}

void append_tokens(std::string& out, const Sentence& sentence, const Offsets& offsets) {
  append_list(append_key(out, "offsets"), sentence.size(),
              [&](std::size_t word) { offsets.append_pair(out, word); });
  std::vector<Sentence::Token> tokens = sentence.tokens();
  std::erase_if(tokens, [](const Sentence::Token& token) { return token.words == 1; });
  append_list(append_key(out, "multiword_tokens"), tokens.size(), [&](std::size_t i) {
    append_span(out += '{', offsets, tokens[i].first_word, tokens[i].last_word() + 1);
  });
}

void append_entities(std::string& out, Guesses guesses, const Offsets& offsets) {
  const std::vector<Entity> entities = find_entities(guesses);
  append_list(append_key(out, "entities"), entities.size(), [&](std::size_t i) {
    append_json_string(out.append(R"({"type": )"), entities[i].type);
    append_span(out.append(", "), offsets, entities[i].begin, entities[i].end);
  });
}

void append_new_record(std::string& out, const Sentence& sentence, Tagging tagging,
                       const OutputOptions& options) {
  const Offsets offsets(sentence);
  out.append("{\"line\": ").append(std::to_string(sentence.line_number()));
  append_comment_keys(out, sentence);
  offsets.append_keys(out, 0, sentence.size());
  append_list(append_key(out, "words"), sentence.size(),
              [&](std::size_t word) { append_json_string(out, sentence.form(word)); });
  append_list(append_key(out, "spaces"), sentence.size(),
              [&](std::size_t word) { out.append(sentence.space_after(word) ? "true" : "false"); });
  if (is_untokenized(sentence.format())) append_tokens(out, sentence, offsets);
  append_guesses(append_key(out, "tags"), tagging.front(), options, "");
  for (const Guesses& guesses : tagging) {
    const std::string name(column_name(guesses.column()));
    if (tagging.size() > 1) append_guesses(append_key(out, name), guesses, options, name + "_");
    if (guesses.column() == Column::ner) append_entities(out, guesses, offsets);
  }
  out.append("}\n");
}

}  // namespace

void append_json_line(std::string& out, const Sentence& sentence, Tagging tagging,
                      const OutputOptions& options) {
  const bool is_json = sentence.format() == InputFormat::jsonl;
  if (is_json && options.format == OutputFormat::own_jsonl) {
    append_copied_record(out, sentence, tagging, options);
  } else if (!sentence.empty() || is_json || sentence.format() == InputFormat::text) {
    // Where each line of the input is a sentence, one of no words gets its line too.
    append_new_record(out, sentence, tagging, options);
  }
}

}  // namespace autodiff::text
