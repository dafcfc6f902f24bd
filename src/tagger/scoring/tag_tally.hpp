#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tagger/scoring/score.hpp"

namespace tagger {

/// One tag, mistaken for another.
struct Confusion {
  std::string gold;
  std::string guess;
  std::int64_t count = 0;
  std::vector<std::string> examples;  ///< One or two of the words, preferring common ones.

  bool operator==(const Confusion&) const = default;
};

/// Counts hits and misses for each tag, in memory that depends on the tags and not on the words.
class TagTally {
 public:
  /// Both tags are in NFC.
  void add(std::string_view gold, std::string_view guess, std::string_view form);

  /// Every tag that was gold or guessed.
  [[nodiscard]] const MatchesByName& tags() const { return tags_; }

  /// The commonest, by falling count and then by their tags.
  [[nodiscard]] std::vector<Confusion> confusions(std::size_t most) const;

 private:
  struct Candidate {
    std::string form;
    std::int64_t count = 0;
    std::int64_t credit = 0;  // its count, and that of the words whose place it took
  };
  struct Mistakes {
    void add(const std::string& form);
    [[nodiscard]] std::vector<std::string> examples() const;

    std::int64_t count = 0;
    std::vector<Candidate> candidates;  // for examples
  };

  MatchesByName tags_;
  std::map<std::pair<std::string, std::string>, Mistakes> mistakes_;
};

}  // namespace tagger
