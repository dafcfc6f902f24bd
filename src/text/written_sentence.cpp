#include "text/written_sentence.hpp"

#include "text/spaces.hpp"

namespace autodiff::text {

WrittenSentence::WrittenSentence(const Sentence& sentence)
    : text(sentence.comment("text").value_or("")), tokens(sentence.tokens()) {
  if (find_tokens(sentence)) return;
  text.clear();
  shows_spacing = false;
  for (const Sentence::Token& token : tokens) {
    if (token.first_word > 0 && sentence.space_after(token.first_word - 1)) text += ' ';
    text += sentence.view(token.form);
    shows_spacing = shows_spacing || !sentence.space_after(token.last_word());
  }
  find_tokens(sentence);
}

bool WrittenSentence::find_tokens(const Sentence& sentence) {
  spans.clear();
  std::size_t position = 0;
  for (const Sentence::Token& token : tokens) {
    std::string_view form = sentence.view(token.form);
    Span span{position, position};
    for (bool is_first = true;; is_first = false) {
      const std::string_view run = take_unspaced(form, KeepNoBreakSpaces::never);
      if (run.empty()) break;
      position = skip_spaces(text, position);
      if (!std::string_view(text).substr(position).starts_with(run)) return false;
      if (is_first) span.begin = position;
      span.end = position += run.size();
    }
    spans.push_back(span);
  }
  return skip_spaces(text, position) == text.size();
}

}  // namespace autodiff::text
