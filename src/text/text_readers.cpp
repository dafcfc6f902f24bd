#include "text/text_readers.hpp"

#include "text/fields.hpp"
#include "text/sentence_builder.hpp"
#include "text/spaces.hpp"

namespace autodiff::text {

bool TokenizedTextReader::read(Sentence& sentence) {
  SentenceBuilder builder(sentence, format(), lines_);
  std::optional<std::string_view> line = lines_.next();
  if (!line) return false;
  builder.add_line(*line, lines_.line_number());
  while (true) {
    const std::string_view form = take_unspaced(*line, KeepNoBreakSpaces::always);
    if (form.empty()) return true;
    builder.add_word({.form = form});
  }
}

bool RawTextReader::read(Sentence& sentence) {
  SentenceBuilder builder(sentence, format(), lines_);
  for (bool ended = false; !ended;) {
    if (splitter_.at_end()) {
      const std::optional<std::string_view> line = lines_.next();
      if (!line) break;
      splitter_.start(*line);
      ended = splitter_.at_end() && builder.has_lines();
      continue;
    }
    words_.clear();
    while (!ended && !splitter_.at_end()) {
      words_.push_back(splitter_.next());
      ended = words_.back().ends_sentence || builder.words() + words_.size() == longest_sentence;
    }
    builder.add_line(spanning(words_.front().form, words_.back().form), lines_.line_number());
    for (const TextSplitter::Word& word : words_) {
      builder.add_word({.form = word.form, .space_after = word.space_after});
    }
  }
  return builder.has_lines();
}

}  // namespace autodiff::text
