#include "text/json.hpp"

#include <cmath>

#include "text/errors.hpp"
#include "text/printable.hpp"

namespace autodiff::text {

std::string json_text(std::string_view text) {
  std::string quoted;
  append_json_string(quoted, text);
  return quoted;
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

}  // namespace autodiff::text
