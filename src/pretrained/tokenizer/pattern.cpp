#include "pretrained/tokenizer/pattern.hpp"

#include <unicode/uregex.h>
#include <unicode/utext.h>

#include "pretrained/json.hpp"

namespace autodiff::pretrained {
namespace {

icu::LocalUTextPointer open_utf8(std::string_view text, UErrorCode& status) {
  return icu::LocalUTextPointer(utext_openUTF8(nullptr, text.data(), std::ssize(text), &status));
}

}  // namespace

Pattern::Pattern(std::string_view expression, bool is_literal) {
  UErrorCode status = U_ZERO_ERROR;
  compiled_ = std::shared_ptr<URegularExpression>(
      uregex_openUText(open_utf8(expression, status).getAlias(), is_literal ? UREGEX_LITERAL : 0,
                       nullptr, &status),
      uregex_close);
  if (U_FAILURE(status))
    fail<FileError>("the pattern {} is unreadable: {}", in_quotes(expression), u_errorName(status));
}

std::vector<std::string_view> Pattern::find_all(std::string_view text) const {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalURegularExpressionPointer matcher(uregex_clone(compiled_.get(), &status));
  const icu::LocalUTextPointer input = open_utf8(text, status);
  uregex_setUText(matcher.getAlias(), input.getAlias(), &status);
  // A file's own pattern might backtrack for ever. ICU counts in units of 10,000 steps.
  uregex_setTimeLimit(matcher.getAlias(), static_cast<std::int32_t>(100 + text.size() / 100),
                      &status);
  uregex_setStackLimit(matcher.getAlias(), 0, &status);
  std::vector<std::string_view> matches;
  while (uregex_findNext(matcher.getAlias(), &status) != 0) {
    const Index begin = uregex_start64(matcher.getAlias(), 0, &status);
    const Index end = uregex_end64(matcher.getAlias(), 0, &status);
    if (end > begin) matches.push_back(text.substr(begin, end - begin));
  }
  if (U_FAILURE(status))
    fail<ValueError>("a pattern of the tokenizer failed: {}", u_errorName(status));
  return matches;
}

std::string Pattern::replace_all(std::string_view text, std::string_view by) const {
  std::string result;
  const char* done = text.data();
  for (const std::string_view match : find_all(text)) {
    result.append(done, match.data()).append(by);
    done = match.data() + match.size();
  }
  return result.append(done, text.data() + text.size());
}

}  // namespace autodiff::pretrained
