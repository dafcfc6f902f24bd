// SentencePiece's "precompiled" normalizer, as the `tokenizers` library applies it. That differs
// from SentencePiece itself, which takes the longest match and knows nothing of graphemes.
//
// The bytes are the size of a double-array trie, that trie, and the replacements, each ended by 0.

#include <cstring>
#include <memory>
#include <optional>

#include "pretrained/tokenizer/pattern.hpp"
#include "pretrained/tokenizer/steps.hpp"
#include "text/utf8.hpp"

namespace autodiff::pretrained {
namespace {

[[noreturn]] void refuse_map() { throw FileError("its precompiled_charsmap is damaged"); }

std::string from_base64(std::string_view text) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  std::size_t bits = 0;
  for (int count = 0; const char c : text.substr(0, text.find('='))) {
    const std::size_t digit = digits.find(c);
    if (digit == std::string_view::npos) refuse_map();
    bits = bits << 6 | digit;
    count += 6;
    if (count >= 8) bytes += static_cast<char>(bits >> (count -= 8));
  }
  return bytes;
}

class CharacterMap {
 public:
  explicit CharacterMap(const std::string& bytes) {
    std::uint32_t size = 0;
    if (bytes.size() >= sizeof size) std::memcpy(&size, bytes.data(), sizeof size);
    if (size == 0 || size % sizeof size != 0 || size > bytes.size() - sizeof size) refuse_map();
    units_.resize(size / sizeof size);
    std::memcpy(units_.data(), bytes.data() + sizeof size, size);
    replacements_ = bytes.substr(sizeof size + size);
    if (text::find_invalid_utf8(replacements_) != std::string::npos) refuse_map();
  }

  [[nodiscard]] std::string apply(std::string_view text) const {
    std::string result;
    const bool has_only_single_bytes =
        text::is_ascii(text) && text.find('\r') == std::string_view::npos;
    if (has_only_single_bytes) append_each(text, result);
    for (const std::string_view grapheme :
         has_only_single_bytes ? std::vector<std::string_view>() : graphemes_.find_all(text)) {
      const auto whole = grapheme.size() < 6 ? for_shortest_prefix(grapheme) : std::nullopt;
      if (whole) {
        result += *whole;
      } else {
        append_each(grapheme, result);
      }
    }
    return result;
  }

 private:
  void append_each(std::string_view text, std::string& result) const {
    while (!text.empty()) {
      const std::string_view code = text::first_code_points(text, 1);
      result += for_shortest_prefix(code).value_or(code);
      text.remove_prefix(code.size());
    }
  }

  [[nodiscard]] std::uint32_t unit_at(std::size_t node) const {
    return node < units_.size() ? units_[node] : 0;
  }

  [[nodiscard]] std::optional<std::string_view> for_shortest_prefix(std::string_view key) const {
    const auto offset = [](std::uint32_t unit) {
      return std::size_t{unit >> 10} << ((unit & 1U << 9) >> 6);
    };
    std::size_t node = offset(units_[0]);
    for (const char c : key) {
      const auto byte = static_cast<std::uint8_t>(c);
      const std::uint32_t unit = unit_at(node ^= byte);
      if (byte == 0 || (unit & 0x800000FF) != byte) break;
      node ^= offset(unit);
      if ((unit >> 8 & 1) == 0) continue;
      const std::size_t start = unit_at(node) & 0x7FFFFFFF;
      if (start < replacements_.size() && text::begins_code_point(replacements_[start]))
        return &replacements_[start];
    }
    return std::nullopt;
  }

  std::vector<std::uint32_t> units_;
  std::string replacements_;
  Pattern graphemes_{R"(\X)"};
};

}  // namespace

Normalizer read_character_map(const std::string& base64) {
  if (base64.empty()) return [](std::string text) { return text; };
  return [map = std::make_shared<CharacterMap>(from_base64(base64))](const std::string& text) {
    return map->apply(text);
  };
}

}  // namespace autodiff::pretrained
