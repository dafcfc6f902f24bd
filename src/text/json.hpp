#pragma once

// Writes JSON on one line, with keys in the order given, and a space after each comma and colon.
// That spacing, the six decimals and the escapes are released output, which nlohmann-json cannot
// write.

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace autodiff::text {

/// A number to be written with six decimals.
struct Fixed {
  double value;
};

class JsonObject;

std::string json_text(std::string_view text);
std::string json_text(std::int64_t number);
std::string json_text(double number);  ///< It reads back exactly, or is null if it is not finite.
std::string json_text(Fixed number);
std::string json_text(bool truth);
std::string json_text(std::nullptr_t);
std::string json_text(const char* text) = delete;  // would be taken for a bool
std::string json_text(const JsonObject& object);
std::string json_text(const std::map<std::string, std::string>& texts);

template <class T>
std::string json_text(const std::vector<T>& list) {
  std::string items;
  for (const T& item : list) items.append(items.empty() ? "" : ", ").append(json_text(item));
  return '[' + items + ']';
}

class JsonObject {
 public:
  JsonObject& add(std::string_view key, const auto& value) {
    members_.append(members_.empty() ? "" : ", ").append(json_text(key));
    members_.append(": ").append(json_text(value));
    return *this;
  }

  [[nodiscard]] std::string text() const { return '{' + members_ + '}'; }

 private:
  std::string members_;
};

}  // namespace autodiff::text
