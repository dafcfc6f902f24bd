// Unicode's rules, mended around names.

#include <unicode/uchar.h>

#include <utility>

#include "text/addresses.hpp"
#include "text/fields.hpp"
#include "text/tokenizer.hpp"
#include "text/utf8.hpp"

namespace autodiff::text {
namespace {

// "W", "U.S", "Mrs" or "Prof". Two sentences that run together cost less than a name cut in two.
bool is_abbreviation(std::string_view word) {
  word.remove_prefix(word.rfind('.') + 1);
  const std::string_view rest = word.substr(first_code_points(word, 1).size());
  return is_among(word, "Capt Col Gen Gov Mlle Mme Prof Rep Rev Sen") ||
         (u_isupper(first_code(word)) != 0 &&
          rest.find_first_not_of("bcdfghjklmnpqrstvwxz") == npos);
}

/// Where "Nora's" or "l'Europe" is cut; 0 if the word stays whole.
std::size_t clitic_boundary(std::string_view word) {
  if (address_size(word) > 0) return 0;
  for (const std::string_view apostrophe : {"'", "’"}) {
    const std::size_t at = word.rfind(apostrophe);
    if (at == npos || at == 0) continue;
    const std::string_view before = word.substr(0, at), after = word.substr(at + apostrophe.size());
    if (after == "s" || after == "S") return at;
    const bool is_article = u_islower(first_code(before)) != 0 || before == "L";
    if (is_article && u_isupper(first_code(after)) != 0) return at + apostrophe.size();
  }
  return 0;
}

/// Whether the token, which touches the last, is the "Pierre" of "Jean-Pierre".
bool continues_name(std::string_view text, std::span<const Token> before, const Token& token) {
  if (before.size() < 2 || before.back().span.in(text) != "-") return false;
  const Span first = before[before.size() - 2].span;
  return first.end == before.back().span.begin && u_isupper(first_code(first.in(text))) != 0 &&
         u_isupper(first_code(token.span.in(text))) != 0;
}

class NameRules final : public Tokenizer {
 public:
  void split(std::span<Passage> passages) const override {
    unicode_rules().split(passages);
    for (auto& [text, tokens] : passages) {
      for (Token token : std::exchange(tokens, {})) {
        const bool is_attached = !tokens.empty() && tokens.back().span.end == token.span.begin;
        if (is_attached && token.span.in(text) == "." &&
            is_abbreviation(tokens.back().span.in(text))) {
          tokens.back() = {{tokens.back().span.begin, token.span.end}};
          continue;
        }
        if (is_attached && continues_name(text, tokens, token)) {
          tokens.pop_back();
          token.span.begin = tokens.back().span.begin;
          tokens.pop_back();
        }
        if (const std::size_t cut = clitic_boundary(token.span.in(text)); cut > 0) {
          tokens.push_back({{token.span.begin, token.span.begin + cut}});
          token.span.begin += cut;
        }
        tokens.push_back(std::move(token));
      }
    }
  }
};

}  // namespace

const Tokenizer& name_rules() {
  static const NameRules rules;
  return rules;
}

}  // namespace autodiff::text
