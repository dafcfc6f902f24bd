#include "tagger/report/json.hpp"

#include <fmt/core.h>

#include <cmath>

#include "tagger/text/utf8.hpp"

namespace tagger {

// Escapes more controls than JSON demands, as the line may go to a terminal.
std::string json_text(std::string_view text) {
  constexpr int replacement_character = 0xFFFD;
  std::string quoted = "\"";
  for (std::size_t end = 0; end < text.size();) {
    const std::size_t begin = end;
    const int code = next_code_point(text, end);
    if (code < 0x20 || (code >= 0x7F && code < 0xA0)) {
      quoted += fmt::format("\\u{:04x}", code < 0 ? replacement_character : code);
    } else {
      if (code == '"' || code == '\\') quoted += '\\';
      quoted += text.substr(begin, end - begin);
    }
  }
  return quoted + '"';
}

std::string json_text(std::int64_t number) { return std::to_string(number); }

std::string json_text(double number) {
  return std::isfinite(number) ? fmt::format("{}", number) : "null";
}

std::string json_text(Fixed number) { return fmt::format("{:.6f}", number.value); }
std::string json_text(bool truth) { return truth ? "true" : "false"; }
std::string json_text(std::nullptr_t) { return "null"; }
std::string json_text(const JsonObject& object) { return object.text(); }

std::string json_text(const std::map<std::string, std::string>& texts) {
  JsonObject object;
  for (const auto& [key, text] : texts) object.add(key, text);
  return object.text();
}

}  // namespace tagger
