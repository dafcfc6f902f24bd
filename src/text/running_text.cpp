#include "text/running_text.hpp"

#include <unicode/uchar.h>

#include <algorithm>

#include "text/fields.hpp"
#include "text/sentence_builder.hpp"
#include "text/sentence_reader.hpp"
#include "text/spaces.hpp"
#include "text/utf8.hpp"

namespace autodiff::text {
namespace {

// A window's last bytes are split again with the next, as the tokenizer could not see past them.
constexpr std::size_t window_margin = 256;

std::string_view without_final_spaces(std::string_view text) {
  while (!text.empty() && is_space(last_code(text))) {
    text.remove_suffix(last_code_points(text, 1).size());
  }
  return text;
}

void shift(std::vector<Token>& tokens, std::size_t bytes) {
  const auto move = [&](Span& span) { span = {span.begin + bytes, span.end + bytes}; };
  for (Token& token : tokens) {
    move(token.span);
    for (TokenPart& word : token.words) move(word.span);
  }
}

/// A token's form: any white space in it but one space or no-break space becomes one space, or
/// nothing if it is a wrap.
std::string_view with_single_spaces(std::string_view token, std::string& storage) {
  if (std::ranges::all_of(token, [](char c) { return c > ' ' && c < '\x7F'; })) return token;
  storage.clear();
  for (std::size_t position = 0; position < token.size();) {
    const std::size_t start = position, gap_end = skip_spaces(token, position);
    const int code = next_code_point(token, position);
    const bool stays = gap_end == start || (gap_end == position && is_no_break_space(code));
    if (stays) {
      storage += token.substr(start, position - start);
    } else if (!is_wrap_in_unspaced_writing(token, start, gap_end)) {
      storage += ' ';
    }
    position = std::max(position, gap_end);
  }
  return storage == token ? token : storage;
}

}  // namespace

void RunningText::add_line(std::string_view line) {
  if (size() - taken_.bytes > SentenceReader::max_sentence_bytes) {
    fail<ValueError>("the sentence is longer than the limit of {} MiB",
                     SentenceReader::max_sentence_bytes >> 20);
  }
  const std::string_view content = without_final_spaces(line);
  const bool follows_content = content_end_ > 0 && content.empty() &&
                               text(content_end_, size()).find('\n') + 1 == size() - content_end_;
  if (follows_content) stops_.push_back({size(), true});
  if (!content.empty()) content_end_ = size() + content.size();
  buffer_.append(line).push_back('\n');
  const bool is_sentence = options_.format == InputFormat::lines;
  if (!content.empty() && (is_sentence || ends_with_full_stop(content))) {
    stops_.push_back({size(), is_sentence});
  }
}

void RunningText::finish() {
  if (!std::exchange(is_finished_, true)) stops_.push_back({size(), true});
}

bool RunningText::has_sentence() {
  while (ready_.empty()) {
    const std::size_t end = stops_.empty() ? content_end_ : stops_.front().position;
    if (split_ < end) split_ += skip_spaces(text(split_, end));
    const bool is_long = options_.format == InputFormat::raw && end > split_ + reach_;
    if (is_long) {
      split_window();
    } else if (!split_passages()) {
      return false;
    }
  }
  return true;
}

std::vector<Token> RunningText::tokens_until(std::size_t end) const {
  Passage passage{text(split_, end)};
  tokenizer_.split({&passage, 1});
  shift(passage.tokens, split_);
  return std::move(passage.tokens);
}

void RunningText::split_window() {
  std::size_t end = split_ + reach_;
  while (!begins_code_point(buffer_[end - dropped_])) --end;
  std::vector<Token> tokens = tokens_until(end);
  while (!tokens.empty() && tokens.back().span.end + window_margin > end) tokens.pop_back();
  add_sentences(tokens);
  if (ready_.empty()) reach_ *= 2;
}

bool RunningText::split_passages() {
  std::vector<Passage> passages;
  for (std::size_t begin = split_; const Stop& stop : stops_) {
    if (!passages.empty() && stop.position > split_ + window) break;
    passages.push_back({text(begin, stop.position)});
    begin = stop.position;
  }
  tokenizer_.split(passages);
  for (Passage& passage : passages) {
    const Stop stop = stops_.front();
    stops_.pop_front();
    const std::size_t begin = stop.position - passage.text.size();
    shift(passage.tokens, begin);
    // The passage before may have left the start of a sentence.
    add_passage(begin == split_ ? std::move(passage.tokens) : tokens_until(stop.position), stop);
  }
  return !passages.empty();
}

void RunningText::add_passage(std::vector<Token> tokens, Stop stop) {
  if (options_.format == InputFormat::lines) {
    for (Token& token : tokens) token.ends_sentence = false;
  }
  if (!tokens.empty()) {
    Token& last = tokens.back();
    const bool is_word = u_isalnum(first_code(text(last.span.begin, last.span.end))) != 0;
    last.ends_sentence = last.ends_sentence || stop.is_certain || !is_word;
  }
  add_sentences(tokens);
  // What is left of this passage is split again with the next, but only once.
  const auto own =
      std::ranges::find_if(tokens, [&](const Token& token) { return token.span.end > last_stop_; });
  split_ = own == tokens.end() ? stop.position : own->span.begin;
  std::move(tokens.begin(), own, std::back_inserter(open_));
  last_stop_ = stop.position;
}

// Leaves the tokens that follow the last whole sentence.
void RunningText::add_sentences(std::vector<Token>& tokens) {
  auto first = tokens.begin();
  for (auto token = first; token != tokens.end(); ++token) {
    const bool is_full = options_.format == InputFormat::raw &&
                         open_.size() + (token + 1 - first) == longest_sentence;
    if (!token->ends_sentence && !is_full) continue;
    split_ = token->span.end;
    reach_ = window;
    std::move(first, token + 1, std::back_inserter(open_));
    ready_.push_back(std::exchange(open_, {}));
    first = token + 1;
  }
  tokens.erase(tokens.begin(), first);
}

// A sentence has the spaces after it up to the end of its line, as a pipe may have sent no more.
std::size_t RunningText::end_of_share(std::size_t last_token_end) const {
  if (is_finished_ && last_token_end == content_end_) return size();
  std::string_view after = text(last_token_end, size());
  after = after.substr(0, skip_spaces(after));
  return last_token_end + std::min(after.find('\n'), after.size() - 1) + 1;
}

bool RunningText::take(Sentence& sentence) {
  SentenceBuilder builder(sentence, options_.format, nullptr);
  if (!has_sentence()) return false;
  const std::vector<Token> tokens = std::move(ready_.front());
  ready_.pop_front();
  const std::size_t end = end_of_share(tokens.back().span.end);
  const std::string_view share = text(taken_.bytes, end);
  const auto blank_lines = std::ranges::count(text(taken_.bytes, tokens[0].span.begin), '\n');
  builder.set_text(share, line_number_ + blank_lines, taken_);

  if (++sentences_ == 1 && !options_.document.empty()) {
    builder.add_comment("# newdoc id = " + options_.document);
  }
  if (sentences_ == 1 || blank_lines > 0) builder.add_comment("# newpar");
  builder.add_comment(fmt::format("# sent_id = {}{}", options_.id_prefix, sentences_));

  std::string storage;
  for (const Token& token : tokens) {
    const std::string_view source = text(token.span.begin, token.span.end);
    const std::string_view form = with_single_spaces(source, storage);
    const bool space_after = is_space(first_code(text(token.span.end, size())));
    if (token.words.empty()) {
      builder.add_word({.form = form, .source = source, .space_after = space_after});
      continue;
    }
    builder.add_multiword_token(form, token.words.size(), source);
    for (const TokenPart& word : token.words) {
      builder.add_word({.form = word.form,
                        .source = text(word.span.begin, word.span.end),
                        .space_after = space_after && &word == &token.words.back()});
    }
  }

  line_number_ += std::ranges::count(share, '\n');
  taken_ = {end, taken_.code_points + std::ranges::count_if(share, begins_code_point)};
  // The end of the content is still looked at.
  const std::size_t unneeded = std::min({end, split_, content_end_}) - dropped_;
  if (2 * unneeded > buffer_.size()) {
    buffer_.erase(0, unneeded);
    dropped_ += unneeded;
  }
  return true;
}

void split_text(std::string_view text, const Tokenizer& tokenizer, InputFormat format,
                const std::function<void(Sentence&&)>& visit) {
  if (const std::size_t at = find_invalid_utf8(text); at != npos) {
    fail<ValueError>("the text is not valid UTF-8 at byte {}", at);
  }
  RunningText running(tokenizer, {format});
  for (bool has_ended = false; !has_ended;) {
    // The CR of CRLF stays in its line as a space, so that every byte keeps its place.
    std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    if (text.substr(end).starts_with("\r\n")) ++end;
    running.add_line(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
    has_ended = text.empty();
    if (has_ended) running.finish();
    while ((has_ended || running.has_enough()) && running.has_sentence()) {
      Sentence sentence;
      running.take(sentence);
      visit(std::move(sentence));
    }
  }
}

}  // namespace autodiff::text
