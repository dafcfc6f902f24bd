#include "text/text_splitter.hpp"

#include <unicode/ubrk.h>
#include <unicode/uchar.h>
#include <unicode/utext.h>

#include <algorithm>
#include <string>

#include "text/addresses.hpp"
#include "text/errors.hpp"
#include "text/spaces.hpp"
#include "text/utf8.hpp"

namespace autodiff::text {
namespace {

void check(UErrorCode status) {
  if (U_SUCCESS(status) != 0) return;
  throw ValueError(std::string("ICU cannot split text: ") + u_errorName(status));
}

int first_code(std::string_view text) {
  std::size_t position = 0;
  return text.empty() ? 0 : next_code_point(text, position);
}

// Whether the last thing before any closing quotes and brackets is a full stop or the like.
bool ends_with_terminator(std::string_view text) {
  while (!text.empty()) {
    const std::string_view last = last_code_points(text, 1);
    const int kind = u_getIntPropertyValue(first_code(last), UCHAR_SENTENCE_BREAK);
    if (kind != U_SB_CLOSE && kind != U_SB_SP && kind != U_SB_EXTEND && kind != U_SB_FORMAT) {
      return kind == U_SB_ATERM || kind == U_SB_STERM;
    }
    text.remove_suffix(last.size());
  }
  return false;
}

}  // namespace

/// ICU's boundaries of one kind in a text, taken from left to right.
class TextSplitter::Boundaries {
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

TextSplitter::TextSplitter()
    : words_(std::make_unique<Boundaries>(UBRK_WORD)),
      sentences_(std::make_unique<Boundaries>(UBRK_SENTENCE)) {}

TextSplitter::~TextSplitter() = default;

void TextSplitter::start(std::string_view line) {
  line_ = rest_ = line;
  sentences_->start(line);
  start_unspaced();
}

TextSplitter::Word TextSplitter::next() {
  const std::string_view form = unspaced_.substr(0, word_size());
  const char* end = form.data() + form.size();
  unspaced_.remove_prefix(form.size());
  const bool space_after = unspaced_.empty();
  if (space_after) start_unspaced();
  // A boundary inside a word, such as the one after a URL's '?', is passed over.
  return {form, space_after,
          at_end() ? ends_with_terminator({line_.data(), end})
                   : sentences_->from(end) <= unspaced_.data()};
}

void TextSplitter::start_unspaced() {
  unspaced_ = take_unspaced(rest_, KeepNoBreakSpaces::between_digits);
  if (!unspaced_.empty()) words_->start(unspaced_);
}

std::size_t TextSplitter::word_size() {
  const std::string_view text = unspaced_;
  if (const std::size_t size = address_size(text); size > 0) return size;

  std::size_t size = 1;  // at least
  if (std::string_view(".!?-*=").find(text[0]) != std::string_view::npos) {
    size = std::min(text.find_first_not_of(text[0]), text.size());
  } else if ((text[0] == '#' || text[0] == '@') && u_isalpha(first_code(text.substr(1))) != 0) {
    const int before = first_code(last_code_points({line_.data(), text.data()}, 1));
    if (u_isalnum(before) == 0) size = 2;
  }
  while (true) {
    size = words_->from(text.data() + size) - text.data();
    // The only spaces here are those inside a number.
    if (!is_no_break_space(first_code(text.substr(size))) &&
        !is_no_break_space(first_code(last_code_points(text.substr(0, size), 1)))) {
      return size;
    }
    ++size;
  }
}

}  // namespace autodiff::text
