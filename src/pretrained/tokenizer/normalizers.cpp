#include <unicode/uchar.h>
#include <unicode/uniset.h>

#include "pretrained/tokenizer/pattern.hpp"
#include "pretrained/tokenizer/steps.hpp"
#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace autodiff::pretrained {
namespace {

icu::UnicodeSet set_of(const char* pattern) {
  UErrorCode status = U_ZERO_ERROR;
  icu::UnicodeSet set(icu::UnicodeString::fromUTF8(pattern), status);
  if (U_FAILURE(status)) fail<StateError>("ICU has no {}: {}", pattern, u_errorName(status));
  return *set.freeze();
}

/// `append(code, result)` for each code point.
Normalizer by_code_point(const auto& append) {
  return [append](const std::string& text) {
    std::u32string result;
    for (const char32_t code : text::to_utf32(text)) append(static_cast<UChar32>(code), result);
    return text::to_utf8(result);
  };
}

Normalizer without(const char* pattern) {
  return by_code_point([set = set_of(pattern)](UChar32 code, std::u32string& result) {
    if (set.contains(code) == 0) result += static_cast<char32_t>(code);
  });
}

Normalizer unicode_form(text::NormalForm form) {
  return [form](const std::string& text) { return text::normalized(text, form); };
}

// Letter by letter, so a sigma at the end of a word is like any other.
Normalizer lower_case() {
  return by_code_point([](UChar32 code, std::u32string& result) {
    result += static_cast<char32_t>(u_tolower(code));
    if (code == 0x130) result += U'\u0307';  // the dot of İ
  });
}

Normalizer in_turn(std::vector<Normalizer> steps) {
  return [steps = std::move(steps)](std::string text) {
    for (const Normalizer& step : steps) text = step(std::move(text));
    return text;
  };
}

// The library's classes of characters are those of Unicode 8, since when a few marks have moved.
Normalizer for_bert(const Json& json) {
  std::vector<Normalizer> steps;
  if (value_or(json, "clean_text", true)) {
    steps.push_back(without(R"([[[:Cc:][:Cf:][:Co:]\uFFFD]&[:Age=8.0:]-[\t\n\r]])"));
    steps.push_back(by_code_point([](UChar32 code, std::u32string& result) {
      result += u_isUWhiteSpace(code) != 0 ? U' ' : static_cast<char32_t>(code);
    }));
  }
  if (value_or(json, "handle_chinese_chars", true)) {
    const icu::UnicodeSet ideographs = set_of(
        R"([\u3400-\u4DBF\u4E00-\u9FFF\uF900-\uFAFF\U00020000-\U0002A6DF\U0002A700-\U0002B81F\U0002B920-\U0002CEAF\U0002F800-\U0002FA1F])");
    steps.push_back(by_code_point([ideographs](UChar32 code, std::u32string& result) {
      const auto own = static_cast<char32_t>(code);
      ideographs.contains(code) != 0 ? result += {U' ', own, U' '} : result += own;
    }));
  }
  const bool lowers = value_or(json, "lowercase", true);
  if (value_or(json, "strip_accents", lowers)) {
    steps.push_back(unicode_form(text::NormalForm::nfd));
    steps.push_back(
        without(R"([[[:Mn:]\u1734\U0001171E]&[:Age=8.0:]-[\u1885\u1886\uA9BD\U000111C9]])"));
  }
  if (lowers) steps.push_back(lower_case());
  return in_turn(std::move(steps));
}

Normalizer replacing(Pattern pattern, std::string by = {}) {
  return [pattern = std::move(pattern), by = std::move(by)](const std::string& text) {
    return pattern.replace_all(text, by);
  };
}

Normalizer for_replace(const Json& json) {
  const Json& pattern = member(json, "pattern");
  const bool is_literal = pattern.contains("String");
  return replacing(
      Pattern(value_of<std::string>(pattern, is_literal ? "String" : "Regex"), is_literal),
      value_of<std::string>(json, "content"));
}

Normalizer for_strip(const Json& json) {
  std::vector<Normalizer> steps;
  if (value_or(json, "strip_left", true)) steps.push_back(replacing(Pattern(R"(\A\s++)")));
  if (value_or(json, "strip_right", true)) steps.push_back(replacing(Pattern(R"((?<!\s)\s++\z)")));
  return in_turn(std::move(steps));
}

}  // namespace

Normalizer read_normalizer(const Json& json) {
  if (json.is_null()) return in_turn({});
  const auto type = value_of<std::string>(json, "type");
  if (type == "BertNormalizer") return for_bert(json);
  if (type == "Precompiled")
    return read_character_map(value_or<std::string>(json, "precompiled_charsmap", ""));
  if (type == "NFC") return unicode_form(text::NormalForm::nfc);
  if (type == "NFD") return unicode_form(text::NormalForm::nfd);
  if (type == "NFKC") return unicode_form(text::NormalForm::nfkc);
  if (type == "NFKD") return unicode_form(text::NormalForm::nfkd);
  if (type == "Lowercase") return lower_case();
  if (type == "StripAccents") return without("[[:M:]&[:Age=9.0:]]");
  if (type == "Replace") return for_replace(json);
  if (type == "Strip") return for_strip(json);
  if (type != "Sequence") refuse(json, "type");
  std::vector<Normalizer> steps;
  for (const Json& step : items_of(json, "normalizers")) steps.push_back(read_normalizer(step));
  return in_turn(std::move(steps));
}

}  // namespace autodiff::pretrained
