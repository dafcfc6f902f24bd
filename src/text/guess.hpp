#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>

#include "text/sentence.hpp"

namespace autodiff::text {

struct Guess {
  std::string_view tag;
  float probability = 0;  ///< 0 unless probabilities were asked for.
};

/// A view of the guesses of one kind for a run of words, with the same number for each word. A
/// word's first guess is its tag, and its runners-up follow by falling probability.
class Guesses {
 public:
  Guesses(Column column, std::span<const Guess> all, std::size_t per_word = 1)
      : column_(column), all_(all), per_word_(per_word) {}

  [[nodiscard]] Column column() const { return column_; }

  /// The number of words.
  [[nodiscard]] std::size_t size() const { return all_.size() / per_word_; }

  [[nodiscard]] std::size_t per_word() const { return per_word_; }

  [[nodiscard]] std::span<const Guess> operator[](std::size_t word) const {
    return all_.subspan(word * per_word_, per_word_);
  }

  [[nodiscard]] std::string_view tag(std::size_t word) const { return all_[word * per_word_].tag; }

  [[nodiscard]] Guesses words(std::size_t first, std::size_t count) const {
    return {column_, all_.subspan(first * per_word_, count * per_word_), per_word_};
  }

 private:
  Column column_;
  std::span<const Guess> all_;
  std::size_t per_word_;
};

/// The guesses of each kind for the same words, in the order of `all_columns`.
using Tagging = std::span<const Guesses>;

/// Null if there are none of that kind.
inline const Guesses* guesses_of(Tagging tagging, Column column) {
  const auto found = std::ranges::find(tagging, column, &Guesses::column);
  return found == tagging.end() ? nullptr : &*found;
}

}  // namespace autodiff::text
