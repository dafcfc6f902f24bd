#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "text/column_profile.hpp"

namespace autodiff::text {

/// What a tagger needs of one line of JSON Lines: the lists in its object, and where they stand.
struct JsonRecord {
  struct List {
    NamedColumn column;     ///< Numbers and truth values as they are written, and null as "".
    bool is_flat = true;    ///< If not, its cells mean nothing.
    std::size_t key = 0;    ///< Just past the key.
    std::size_t begin = 0;  ///< At the opening bracket.
    std::size_t end = 0;    ///< Past the closing one.
  };

  /// Throws ValueError unless the line is one object.
  static JsonRecord parse(std::string_view line);

  /// The last of that name, which is the one that counts in most programs.
  [[nodiscard]] const List* find(std::string_view key) const;

  std::vector<List> lists;
  std::vector<std::string> other_keys;  ///< Those of values that are neither lists nor null.
  std::optional<std::string> id;
};

}  // namespace autodiff::text
