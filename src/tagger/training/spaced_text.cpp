#include "tagger/training/spaced_text.hpp"

#include <unicode/uchar.h>

#include <algorithm>

#include "tagger/splitter/expansion.hpp"
#include "text/utf8.hpp"
#include "text/written_sentence.hpp"

namespace tagger {
namespace {

bool opens(int code) { return (U_GET_GC_MASK(code) & (U_GC_PS_MASK | U_GC_PI_MASK)) != 0; }

bool closes(int code) {
  return (U_GET_GC_MASK(code) & (U_GC_PE_MASK | U_GC_PF_MASK)) != 0 || code == U'…' ||
         u_hasBinaryProperty(code, UCHAR_TERMINAL_PUNCTUATION) != 0;
}

}  // namespace

void SpacedText::add(const Sentence& sentence) {
  if (sentence.empty()) return;
  WrittenSentence written(sentence);
  shows_spacing_ = shows_spacing_ || written.shows_spacing;
  // Sentences that a treebank writes end to end may well come with a space between them.
  if (tokens.size() == file_start_ || sentence.starts_paragraph()) {
    text += '\n';
  } else if (ends_with_space_ || rng_.uniform() < 0.5) {
    text += ' ';
  }
  ends_with_space_ = sentence.space_after(sentence.size() - 1);
  for (std::size_t i = 0; i < written.tokens.size(); ++i) {
    const Sentence::Token& token = written.tokens[i];
    const auto [begin, end] = written.spans[i];
    if (begin == end) continue;
    std::string words, tag;
    for (std::size_t word = token.first_word; word <= token.last_word(); ++word) {
      if (word > token.first_word) words += static_cast<char>(word_mark);
      if (token.words > 1) words += sentence.form(word);
      tag += sentence.tag(word, Column::upos);
    }
    tokens.push_back(
        {{text.size() + begin, text.size() + end}, words, tag[0] == '_' ? -1 : tags.add(tag)});
  }
  if (!tokens.empty()) tokens.back().ends_sentence = true;
  std::ranges::replace(written.text, '\n', ' ');
  text += written.text;
}

void SpacedText::end_file() {
  if (std::exchange(shows_spacing_, false)) {
    attach_punctuation();
  } else {
    tokens.resize(file_start_);
    text.resize(tokens.empty() ? 0 : tokens.back().span.end);
  }
  file_start_ = tokens.size();
}

// Some treebanks put a space around all punctuation, which people do not. Half of their sentences
// are then written as people would, so that the splitter knows both ways.
void SpacedText::attach_punctuation() {
  const std::span own = std::span(tokens).subspan(file_start_);
  const auto first_of = [&](const GoldToken& token) { return first_code(token.span.in(text)); };
  std::size_t closers = 0, attached = 0;
  for (std::size_t i = 1; i < own.size(); ++i) {
    if (!closes(first_of(own[i]))) continue;
    ++closers;
    attached += own[i - 1].span.end == own[i].span.begin ? 1 : 0;
  }
  if (10 * attached >= closers) return;

  std::string result = text.substr(0, own.front().span.begin);
  std::size_t copied = result.size();
  bool attaches = false, follows_opener = false, is_in_quotes = false, is_sentence_start = true;
  for (GoldToken& token : own) {
    const int code = first_of(token);
    const bool is_quote = token.span.in(text) == "\"";
    const bool is_closer = is_quote ? is_in_quotes : closes(code) && !opens(code);
    if (!attaches || !(follows_opener || is_closer))
      result += Span{copied, token.span.begin}.in(text);
    copied = token.span.end;
    const std::size_t begin = result.size();
    result += token.span.in(text);
    token.span = {begin, result.size()};
    is_in_quotes = is_in_quotes != is_quote && !token.ends_sentence;
    follows_opener = (is_quote ? is_in_quotes : opens(code)) && !token.ends_sentence;
    attaches = !token.ends_sentence && (attaches || (is_sentence_start && rng_.uniform() < 0.5));
    is_sentence_start = token.ends_sentence;
  }
  text = std::move(result);
}

}  // namespace tagger
