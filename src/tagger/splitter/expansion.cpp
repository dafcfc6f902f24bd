#include "tagger/splitter/expansion.hpp"

#include <unicode/uchar.h>

#include <algorithm>

#include "text/sentence.hpp"
#include "text/spaces.hpp"
#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace tagger {
namespace {

std::vector<std::u32string> parts_of(const std::u32string& marked) {
  std::vector<std::u32string> parts(1);
  for (const char32_t code : marked) {
    if (code == word_mark || code == token_mark) {
      parts.emplace_back();
    } else {
      parts.back() += code;
    }
  }
  return parts;
}

/// Where the text has each part, if it is just those end to end; else nothing.
std::vector<Span> spans_of(std::span<const std::u32string> parts, std::string_view text, Span token,
                           const Letters& letters) {
  std::u32string joined;
  for (const std::u32string& part : parts) joined += part;
  if (Letters(to_utf8(joined)).key != letters.key) return {};
  std::vector<Span> spans;
  for (const std::u32string& part : parts) {
    // The part is in NFC, and the text may not be.
    Span span{token.begin, token.begin};
    for (std::size_t count = 0; count < part.size() && span.end < token.end; ++count) {
      next_code_point(text, span.end);
    }
    for (std::size_t next = span.end; next < token.end; span.end = next) {
      next_code_point(text, next);
      if (to_utf32(to_nfc(Span{span.begin, next}.in(text))).size() > part.size()) break;
    }
    if (span.begin == span.end) return {};
    token.begin = spans.emplace_back(span).end;
  }
  return token.begin == token.end ? spans : std::vector<Span>();
}

void follow_case(std::vector<std::u32string>& words, const std::u32string& token) {
  const auto is_upper = [](char32_t code) { return u_isupper(static_cast<UChar32>(code)) != 0; };
  const auto is_lower = [](char32_t code) { return u_islower(static_cast<UChar32>(code)) != 0; };
  if (std::ranges::count_if(token, is_upper) > 1 && std::ranges::none_of(token, is_lower)) {
    for (std::u32string& word : words) {
      for (char32_t& code : word) code = u_toupper(static_cast<UChar32>(code));
    }
  } else if (is_upper(token[0])) {
    words[0][0] = u_totitle(static_cast<UChar32>(words[0][0]));
  }
}

}  // namespace

bool expand(std::string_view text, const Token& token, const EditScript& script,
            std::vector<Token>& tokens) {
  const std::string_view form = token.span.in(text);
  const Letters letters(form);
  if (!script.fits(letters) || without_spaces(form) != form) return false;
  const std::u32string marked = script.apply(letters);
  std::vector<std::u32string> parts = parts_of(marked);
  const auto is_word = [](const std::u32string& part) { return fits_in_field(to_utf8(part)); };
  if (parts.size() < 2 || !std::ranges::all_of(parts, is_word)) return false;
  const std::vector<Span> spans = spans_of(parts, text, token.span, letters);

  if (marked.find(token_mark) != std::u32string::npos) {
    for (const Span span : spans)
      tokens.push_back({span, span == spans.back() && token.ends_sentence});
    return !spans.empty();
  }
  follow_case(parts, letters.written);
  std::vector<TokenPart>& words = tokens.emplace_back(token).words;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    words.push_back(spans.empty() ? TokenPart{to_utf8(parts[i]), token.span}
                                  : TokenPart{std::string(spans[i].in(text)), spans[i]});
  }
  return true;
}

}  // namespace tagger
