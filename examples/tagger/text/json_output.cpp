#include <fmt/format.h>

#include <iterator>

#include "tagger/text/fields.hpp"
#include "tagger/text/output_formats.hpp"
#include "tagger/text/printable.hpp"

namespace tagger {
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

void append_id(std::string& out, const Sentence& sentence) {
  constexpr std::string_view key = "sent_id";
  for (const std::string_view comment : sentence.comments()) {
    const std::size_t equals = comment.find('=');
    if (equals == std::string_view::npos || trimmed(comment.substr(1, equals - 1)) != key) continue;
    append_json_string(out.append(", \"id\": "), trimmed(comment.substr(equals + 1)));
    return;
  }
}

void append_runners_up(std::string& out, std::span<const Guess> runners_up) {
  append_list(out, runners_up.size(), [&](std::size_t rank) {
    append_json_string(out.append("{\"tag\": "), runners_up[rank].tag);
    append_probability(out.append(", \"probability\": "), runners_up[rank].probability);
    out.push_back('}');
  });
}

}  // namespace

void append_json_line(std::string& out, const Sentence& sentence, Guesses guesses,
                      const OutputOptions& options) {
  // Tokenised text gets a line for each of its own, even a blank one.
  if (sentence.empty() && sentence.format() != InputFormat::text) return;
  const auto for_words = [&](std::string_view key, auto append_item) {
    append_list(out.append(", \"").append(key).append("\": "), sentence.size(), append_item);
  };
  out.append("{\"line\": ").append(std::to_string(sentence.line_number()));
  append_id(out, sentence);
  for_words("words", [&](std::size_t word) { append_json_string(out, sentence.form(word)); });
  for_words("spaces",
            [&](std::size_t word) { out.append(sentence.space_after(word) ? "true" : "false"); });
  for_words("tags", [&](std::size_t word) { append_json_string(out, guesses.tag(word)); });
  if (options.probabilities) {
    for_words("probabilities",
              [&](std::size_t word) { append_probability(out, guesses[word][0].probability); });
    for_words("runners_up",
              [&](std::size_t word) { append_runners_up(out, guesses[word].subspan(1)); });
  }
  out.append("}\n");
}

}  // namespace tagger
