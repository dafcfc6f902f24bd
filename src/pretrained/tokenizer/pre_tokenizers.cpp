#include <array>

#include "pretrained/tokenizer/pattern.hpp"
#include "pretrained/tokenizer/steps.hpp"
#include "text/utf8.hpp"

namespace autodiff::pretrained {
namespace {

PreTokenizer matches_of(std::string_view expression) {
  return [pattern = Pattern(expression)](const std::string& text) {
    const std::vector<std::string_view> matches = pattern.find_all(text);
    return std::vector<std::string>(matches.begin(), matches.end());
  };
}

constexpr std::string_view everything = R"((?s).++)";

// ASCII's symbols count as punctuation, beside that of Unicode 8, which had two marks more.
PreTokenizer at_spaces_and_punctuation() {
  const std::string marks =
      R"([\p{P}&&\p{Age=8.0}][\x21-\x2F\x3A-\x40\x5B-\x60\x7B-\x7E\u166D\U000111C9])";
  return matches_of(fmt::format(R"([^\s{0}]+|[{0}])", marks));
}

// GPT-2's: each byte becomes a printable character, which is itself where it is one in Latin-1.
PreTokenizer for_bytes(const Json& json, bool one_word) {
  std::array<std::string, 256> symbols;
  for (char32_t byte = 0, spare = 256; byte < 256; ++byte) {
    const bool is_printable = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    symbols[byte] = text::to_utf8(std::u32string(1, is_printable ? byte : spare++));
  }
  const PreTokenizer split = matches_of(
      value_or(json, "use_regex", true)
          ? R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|[\s]+(?!\S)|[\s]+)"
          : everything);
  const bool adds_space = one_word || value_or(json, "add_prefix_space", true);
  return [=](const std::string& text) {
    std::vector<std::string> words =
        split(adds_space && !text.starts_with(' ') ? ' ' + text : text);
    for (std::string& word : words) {
      for (const char byte : std::exchange(word, {}))
        word += symbols[static_cast<std::uint8_t>(byte)];
    }
    return words;
  };
}

// SentencePiece's: a mark stands for a space, and starts a word.
PreTokenizer for_metaspace(const Json& json) {
  const auto mark = value_of<std::string>(json, "replacement");
  if (text::to_utf32(mark).size() != 1) refuse(json, "replacement");
  const auto scheme = value_or<std::string>(
      json, "prepend_scheme", value_or(json, "add_prefix_space", true) ? "always" : "never");
  if (scheme != "always" && scheme != "never") refuse(json, "prepend_scheme");
  return [mark, prepends = scheme == "always",
          splits = value_or(json, "split", true)](std::string_view text) {
    std::vector<std::string> words;
    while (!text.empty()) {
      const std::string_view code = text::first_code_points(text, 1);
      const bool is_space = code == " " || code == mark;
      if (words.empty() || (is_space && splits)) words.push_back(prepends && !is_space ? mark : "");
      words.back() += is_space ? std::string_view(mark) : code;
      text.remove_prefix(code.size());
    }
    return words;
  };
}

}  // namespace

PreTokenizer read_pre_tokenizer(const Json& json, bool one_word) {
  if (json.is_null()) return matches_of(everything);
  const auto type = value_of<std::string>(json, "type");
  if (type == "BertPreTokenizer") return at_spaces_and_punctuation();
  if (type == "Whitespace") return matches_of(R"([\w]+|[^\w\s]+)");
  if (type == "WhitespaceSplit") return matches_of(R"([^\s]+)");
  if (type == "ByteLevel") return for_bytes(json, one_word);
  if (type == "Metaspace") return for_metaspace(json);
  if (type != "Sequence") refuse(json, "type");
  std::vector<PreTokenizer> steps;
  for (const Json& step : items_of(json, "pretokenizers"))
    steps.push_back(read_pre_tokenizer(step, one_word));
  return [steps](std::string text) {
    std::vector<std::string> words{std::move(text)};
    for (const PreTokenizer& step : steps) {
      for (std::string& word : std::exchange(words, {}))
        std::ranges::move(step(std::move(word)), std::back_inserter(words));
    }
    return words;
  };
}

}  // namespace autodiff::pretrained
