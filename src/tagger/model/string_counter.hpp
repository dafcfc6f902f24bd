#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "autodiff/core/dtype.hpp"

namespace tagger {

/// Numbers strings in the order in which they come, and counts them.
class StringCounter {
 public:
  using Index = autodiff::Index;

  Index add(const std::string& text, Index count = 1) {
    const Index number = numbers_.try_emplace(text, std::ssize(counts_)).first->second;
    if (number == std::ssize(counts_)) {
      strings_.push_back(text);
      counts_.push_back(0);
    }
    counts_[number] += count;
    return number;
  }

  [[nodiscard]] const std::vector<std::string>& strings() const { return strings_; }
  [[nodiscard]] const std::vector<Index>& counts() const { return counts_; }

 private:
  std::unordered_map<std::string, Index> numbers_;
  std::vector<std::string> strings_;
  std::vector<Index> counts_;
};

}  // namespace tagger
