#pragma once

#include <string>
#include <string_view>

#include "core/fail.hpp"

namespace autodiff {

/// What fmt::join gives, which would add 80 kB of code to each file that used it.
template <class Range>
std::string join_text(const Range& items, std::string_view separator) {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text += fmt::format("{}{}", before, item);
    before = separator;
  }
  return text;
}

}  // namespace autodiff
