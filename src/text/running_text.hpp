#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "text/sentence.hpp"
#include "text/tokenizer.hpp"

namespace autodiff::text {

/// Turns lines of untokenized text into sentences, and holds little more than the lines that it has
/// not yet turned. The sentences do not depend on when they are asked for.
///
/// A blank line ends a sentence. So does a line that ends with a full stop or the like, unless the
/// tokenizer takes that for part of a word ("Dr."), and so does each line of InputFormat::lines.
class RunningText {
 public:
  /// Running text without punctuation is cut into sentences of this many tokens.
  static constexpr std::size_t longest_sentence = 1000;

  /// About so many bytes go to the tokenizer at once.
  static constexpr std::size_t window = 16'384;

  struct Options {
    InputFormat format = InputFormat::raw;
    std::string id_prefix = {};  ///< Before each sentence's number, in its sent_id.
    std::string document = {};   ///< If given, the first sentence begins a document of this name.
  };

  RunningText(const Tokenizer& tokenizer, Options options)
      : tokenizer_(tokenizer), options_(std::move(options)) {}

  /// Valid UTF-8 without LF. This and `take` throw ValueError if a sentence is beyond a limit.
  void add_line(std::string_view line);

  /// There are no more lines.
  void finish();

  /// Whether more lines would add nothing to the speed.
  [[nodiscard]] bool has_enough() const { return size() - split_ > window; }

  /// Whether the lines so far complete a sentence that has not been taken.
  [[nodiscard]] bool has_sentence();

  /// Whether only spaces follow the next sentence so far. It gets them if the text ends there.
  [[nodiscard]] bool may_be_last() const {
    return ready_.size() == 1 && ready_.back().back().span.end == content_end_;
  }

  /// Replaces `sentence` with the next; false if there is none yet.
  bool take(Sentence& sentence);

 private:
  /// The end of a line after which a sentence must end, or else is likely to.
  struct Stop {
    std::size_t position;
    bool is_certain;
  };

  // Positions count bytes from the start of the input.
  [[nodiscard]] std::size_t size() const { return dropped_ + buffer_.size(); }
  [[nodiscard]] std::string_view text(std::size_t begin, std::size_t end) const {
    return std::string_view(buffer_).substr(begin - dropped_, end - begin);
  }
  [[nodiscard]] std::vector<Token> tokens_until(std::size_t end) const;

  void split_window();
  bool split_passages();  // false if it needs more lines

  void add_passage(std::vector<Token> tokens, Stop stop);
  void add_sentences(std::vector<Token>& tokens);
  [[nodiscard]] std::size_t end_of_share(std::size_t last_token_end) const;

  const Tokenizer& tokenizer_;
  Options options_;

  std::string buffer_;
  std::size_t dropped_ = 0;      // bytes before the buffer
  std::size_t content_end_ = 0;  // past the last character that is no space
  std::deque<Stop> stops_;       // those that the tokenizer has not reached
  std::size_t last_stop_ = 0;    // the position of the last that it has reached
  bool is_finished_ = false;

  std::size_t split_ = 0;       // all before this is in `ready_` or `open_`
  std::size_t reach_ = window;  // of the next window, which grows until it holds a sentence
  std::deque<std::vector<Token>> ready_;
  std::vector<Token> open_;  // the start of the next sentence

  Sentence::Origin taken_;  // all before this has been taken
  std::int64_t line_number_ = 1;
  std::int64_t sentences_ = 0;
};

/// Calls `visit` with each sentence of a whole text, whose lines may end with LF, CRLF or CR.
/// Throws ValueError if it is not UTF-8.
void split_text(std::string_view text, const Tokenizer& tokenizer, InputFormat format,
                const std::function<void(Sentence&&)>& visit);

}  // namespace autodiff::text
