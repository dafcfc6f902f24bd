#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace autodiff::text {

struct Guess {
  std::string_view tag;
  float probability = 0;  ///< 0 unless probabilities were asked for.
};

/// A view of the guesses for a run of words, with the same number for each word. A word's first
/// guess is its tag, and its runners-up follow by falling probability.
class Guesses {
 public:
  Guesses(std::span<const Guess> all, std::size_t per_word) : all_(all), per_word_(per_word) {}

  /// The number of words.
  [[nodiscard]] std::size_t size() const { return all_.size() / per_word_; }

  [[nodiscard]] std::size_t per_word() const { return per_word_; }

  [[nodiscard]] std::span<const Guess> operator[](std::size_t word) const {
    return all_.subspan(word * per_word_, per_word_);
  }

  [[nodiscard]] std::string_view tag(std::size_t word) const { return all_[word * per_word_].tag; }

  [[nodiscard]] Guesses words(std::size_t first, std::size_t count) const {
    return {all_.subspan(first * per_word_, count * per_word_), per_word_};
  }

 private:
  std::span<const Guess> all_;
  std::size_t per_word_;
};

}  // namespace autodiff::text
