#pragma once

// Reading the JSON of a model's folder. Errors are FileErrors that name the key, but not the file.

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <type_traits>

#include "autodiff/core/dtype.hpp"
#include "text/errors.hpp"
#include "text/printable.hpp"

namespace autodiff::pretrained {

using Json = nlohmann::json;
using text::fail;
using text::in_context;
using text::in_quotes;

/// It must be an object, and not nested deeply.
Json parse_object(std::string_view text);

/// Null if it is not an object, or lacks the key.
const Json& member(const Json& object, const std::string& key);

/// Says that this value of the key is not implemented.
[[noreturn]] void refuse(const Json& object, const std::string& key);

/// Refuses the key unless it is absent, null or has that value.
void require(const Json& object, const std::string& key, const Json& value);

/// A whole number from `least` to `most`.
Index whole_number(const Json& value, std::string_view what, Index least, Index most);

template <class T>
T value_of(const Json& object, const std::string& key) {
  static_assert(!std::is_integral_v<T> || std::is_same_v<T, bool>,
                "use whole_number(): get() would cast 2.5 or 1e30 to an integer unchecked");
  const Json& value = member(object, key);
  if (value.is_null()) fail<FileError>("it has no {}", key);
  try {
    return value.get<T>();
  } catch (const Json::exception&) {
    fail<FileError>("its {} has the wrong type: {}", key, in_quotes(value.dump()));
  }
}

/// `fallback` if the key is absent or null.
template <class T>
T value_or(const Json& object, const std::string& key, const T& fallback) {
  return member(object, key).is_null() ? fallback : value_of<T>(object, key);
}

/// The elements of an array; none if the key is absent or null.
const Json::array_t& items_of(const Json& object, const std::string& key);

}  // namespace autodiff::pretrained
