#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace autodiff::text {

/// The bytes [begin, end) of some text.
struct Span {
  [[nodiscard]] std::string_view in(std::string_view text) const {
    return text.substr(begin, end - begin);
  }

  bool operator==(const Span&) const = default;

  std::size_t begin = 0;
  std::size_t end = 0;
};

/// One of the words that a multiword token stands for.
struct TokenPart {
  std::string form;
  Span span;  ///< The whole token's, unless that is just its words end to end.
};

/// It neither starts nor ends with a space.
struct Token {
  Span span;
  bool ends_sentence = false;
  std::vector<TokenPart> words = {};  ///< Empty unless there are several.
};

/// Valid UTF-8 from one paragraph, with LF between its lines.
struct Passage {
  std::string_view text;
  std::vector<Token> tokens = {};
};

/// Finds the tokens and sentences of text. Any number of threads may use one.
class Tokenizer {
 public:
  virtual ~Tokenizer() = default;

  /// Gives each passage tokens that cover all but its spaces. The last need not end a sentence, as
  /// the paragraph may go on.
  virtual void split(std::span<Passage> passages) const = 0;
};

/// Splits by Unicode's rules (UAX #29), which suit no language in particular. URLs, e-mail
/// addresses, #tags, @names and runs such as "..." stay whole.
const Tokenizer& unicode_rules();

/// The same, but a name is a word without its "'s" or "l'", and an initial or a title such as "Dr."
/// keeps its full stop, which ends no sentence.
const Tokenizer& name_rules();

/// Whether the last thing before any closing quotes and brackets is a full stop or the like.
bool ends_with_full_stop(std::string_view text);

}  // namespace autodiff::text
