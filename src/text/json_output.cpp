// Written as text, and not through nlohmann-json: an input object comes back byte for byte around
// its new tags, and probabilities have four decimals.

#include <optional>

#include "text/fields.hpp"
#include "text/output_formats.hpp"
#include "text/printable.hpp"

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
  std::optional<std::string_view> id;
  bool starts_document = false;
  for (const std::string_view comment : sentence.comments()) {
    const std::size_t equals = comment.find('=');
    const std::string_view key = trimmed(comment.substr(1, equals - 1));
    starts_document = starts_document || key == "newdoc" || key == "newdoc id";
    if (id || key != "sent_id" || equals == std::string_view::npos) continue;
    id = trimmed(comment.substr(equals + 1));
  }
  if (id) append_json_string(out.append(", \"id\": "), *id);
  if (starts_document) out.append(", \"newdoc\": true");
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

void append_copied_record(std::string& out, const Sentence& sentence, Guesses guesses,
                          const OutputOptions& options) {
  const Sentence::Field list = sentence.frame().tag_list;
  out.append(sentence.text(), 0, list.offset);
  append_guesses(out, guesses, options, sentence.frame().probabilities_prefix);
  out.append(sentence.text(), list.offset + list.size);
}

void append_new_record(std::string& out, const Sentence& sentence, Guesses guesses,
                       const OutputOptions& options) {
  out.append("{\"line\": ").append(std::to_string(sentence.line_number()));
  append_comment_keys(out, sentence);
  append_list(append_key(out, "words"), sentence.size(),
              [&](std::size_t word) { append_json_string(out, sentence.form(word)); });
  append_list(append_key(out, "spaces"), sentence.size(),
              [&](std::size_t word) { out.append(sentence.space_after(word) ? "true" : "false"); });
  append_guesses(append_key(out, "tags"), guesses, options, "");
  out.append("}\n");
}

}  // namespace

void append_json_line(std::string& out, const Sentence& sentence, Guesses guesses,
                      const OutputOptions& options) {
  const bool is_json = sentence.format() == InputFormat::jsonl;
  if (is_json && options.format == OutputFormat::own_jsonl) {
    append_copied_record(out, sentence, guesses, options);
  } else if (!sentence.empty() || is_json || sentence.format() == InputFormat::text) {
    // Where each line of the input is a sentence, one of no words gets its line too.
    append_new_record(out, sentence, guesses, options);
  }
}

}  // namespace autodiff::text
