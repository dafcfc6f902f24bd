// The tokenizer of models that have none of their own.

#include <unicode/ubrk.h>
#include <unicode/uchar.h>
#include <unicode/utext.h>

#include <algorithm>
#include <string>

#include "text/addresses.hpp"
#include "text/errors.hpp"
#include "text/spaces.hpp"
#include "text/tokenizer.hpp"
#include "text/utf8.hpp"

namespace autodiff::text {
namespace {

void check(UErrorCode status) {
  if (U_SUCCESS(status) != 0) return;
  throw ValueError(std::string("ICU cannot split text: ") + u_errorName(status));
}

/// ICU's boundaries of one kind in a text, taken from left to right.
class Boundaries {
 public:
  explicit Boundaries(UBreakIteratorType kind) {
    UErrorCode status = U_ZERO_ERROR;
    iterator_.adoptInstead(ubrk_open(kind, "", nullptr, 0, &status));
    check(status);
  }

  void start(std::string_view text) {
    UErrorCode status = U_ZERO_ERROR;
    source_.adoptInstead(utext_openUTF8(source_.orphan(), text.data(), std::ssize(text), &status));
    ubrk_setUText(iterator_.getAlias(), source_.getAlias(), &status);
    check(status);
    text_ = text;
    boundary_ = text.data();
  }

  /// The first that is at or after `place`, or else the end of the text.
  const char* from(const char* place) {
    const char* end = text_.data() + text_.size();
    while (boundary_ < place && boundary_ < end) {
      const int offset = ubrk_next(iterator_.getAlias());
      boundary_ = offset == UBRK_DONE ? end : text_.data() + offset;
    }
    return boundary_;
  }

 private:
  icu::LocalUTextPointer source_;
  icu::LocalUBreakIteratorPointer iterator_;
  std::string_view text_;
  const char* boundary_ = nullptr;
};

/// Of the word with which `text` starts: the rest of a run without spaces in `line`.
std::size_t word_size(std::string_view text, std::string_view line, Boundaries& words) {
  if (const std::size_t size = address_size(text); size > 0) return size;

  std::size_t size = 1;  // at least
  if (std::string_view(".!?-*=").find(text[0]) != std::string_view::npos) {
    size = std::min(text.find_first_not_of(text[0]), text.size());
  } else if ((text[0] == '#' || text[0] == '@') && u_isalpha(first_code(text.substr(1))) != 0) {
    const int before = last_code({line.data(), text.data()});
    if (u_isalnum(before) == 0) size = 2;
  }
  while (true) {
    size = words.from(text.data() + size) - text.data();
    // The only spaces here are those inside a number.
    if (!is_no_break_space(first_code(text.substr(size))) &&
        !is_no_break_space(last_code(text.substr(0, size)))) {
      return size;
    }
    ++size;
  }
}

class UnicodeRules final : public Tokenizer {
 public:
  void split(std::span<Passage> passages) const override {
    Boundaries words(UBRK_WORD), sentences(UBRK_SENTENCE);
    for (Passage& passage : passages) {
      for (std::string_view rest = passage.text; !rest.empty();) {
        const std::string_view line = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(std::min(line.size() + 1, rest.size()));
        split_line(line, passage, words, sentences);
      }
    }
  }

 private:
  static void split_line(std::string_view line, Passage& passage, Boundaries& words,
                         Boundaries& sentences) {
    std::string_view rest = line, run;
    const auto next_run = [&] {
      run = take_unspaced(rest, KeepNoBreakSpaces::between_digits);
      if (!run.empty()) words.start(run);
    };
    sentences.start(line);
    for (next_run(); !run.empty();) {
      const auto begin = static_cast<std::size_t>(run.data() - passage.text.data());
      const std::size_t size = word_size(run, line, words);
      const char* end = run.data() + size;
      run.remove_prefix(skip_spaces(run, size));
      if (run.empty()) next_run();
      // A boundary inside a word, such as the one after a URL's '?', is passed over.
      const bool ends_sentence =
          run.empty() ? ends_with_full_stop({line.data(), end}) : sentences.from(end) <= run.data();
      passage.tokens.push_back({{begin, begin + size}, ends_sentence});
    }
  }
};

}  // namespace

const Tokenizer& unicode_rules() {
  static const UnicodeRules rules;
  return rules;
}

bool ends_with_full_stop(std::string_view text) {
  while (!text.empty()) {
    const std::string_view last = last_code_points(text, 1);
    const int kind = u_getIntPropertyValue(first_code(last), UCHAR_SENTENCE_BREAK);
    if (kind != U_SB_CLOSE && kind != U_SB_SP && kind != U_SB_EXTEND && kind != U_SB_FORMAT) {
      return kind == U_SB_ATERM || kind == U_SB_STERM || last == "…";
    }
    text.remove_suffix(last.size());
  }
  return false;
}

}  // namespace autodiff::text
