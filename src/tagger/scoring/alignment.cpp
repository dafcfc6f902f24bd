#include "tagger/scoring/alignment.hpp"

#include <algorithm>

#include "text/spaces.hpp"
#include "text/unicode.hpp"

namespace tagger {
namespace {

using Pairs = std::vector<std::pair<std::size_t, std::size_t>>;

/// The words of one side that are not yet aligned.
struct Remaining {
  [[nodiscard]] bool empty() const { return next == words.size(); }
  [[nodiscard]] Span token() const { return words[next].token; }
  [[nodiscard]] bool is_multiword() const { return words[next].is_in_multiword_token; }

  /// Whether the next word belongs to a region that ends there.
  [[nodiscard]] bool is_within(std::size_t end) const {
    return !empty() && (is_multiword() ? token().begin < end : token().end <= end);
  }

  std::span<const Splitting::Word> words;
  std::size_t next = 0;
};

// Of the words of each side from `first` up to its next.
void align_by_forms(const Remaining& gold, const Remaining& guessed,
                    std::pair<std::size_t, std::size_t> first, Pairs& pairs) {
  const std::size_t rows = gold.next - first.first, columns = guessed.next - first.second;
  const auto are_same = [&](std::size_t i, std::size_t j) {
    return gold.words[first.first + i].form == guessed.words[first.second + j].form;
  };
  // The longest common subsequence of what follows i and j.
  std::vector<std::vector<int>> longest(rows + 1, std::vector<int>(columns + 1));
  for (std::size_t i = rows; i-- > 0;) {
    for (std::size_t j = columns; j-- > 0;) {
      longest[i][j] = are_same(i, j) ? longest[i + 1][j + 1] + 1
                                     : std::max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  for (std::size_t i = 0, j = 0; i < rows && j < columns;) {
    if (are_same(i, j)) {
      pairs.emplace_back(first.first + i++, first.second + j++);
    } else {
      ++(longest[i][j] == longest[i + 1][j] ? i : j);
    }
  }
}

// Takes the shortest region that holds the next multiword token, and cuts through no other.
void align_region(Remaining& gold, Remaining& guessed, Pairs& pairs) {
  const Remaining& opener = gold.is_multiword() ? gold : guessed;
  Remaining& other = gold.is_multiword() ? guessed : gold;
  std::size_t end = opener.token().end;
  if (!other.is_multiword() && other.token().begin < opener.token().begin) ++other.next;
  const std::pair first(gold.next, guessed.next);
  while (gold.is_within(end) || guessed.is_within(end)) {
    const bool is_gold_first =
        !gold.empty() && (guessed.empty() || gold.token().begin <= guessed.token().begin);
    Remaining& side = is_gold_first ? gold : guessed;
    if (side.is_multiword()) end = std::max(end, side.token().end);
    ++side.next;
  }
  align_by_forms(gold, guessed, first, pairs);
}

}  // namespace

void Splitting::add(const Sentence& sentence) {
  const std::size_t begin = tokens.empty() ? 0 : tokens.back().end;
  std::size_t end = begin;
  for (const Sentence::Token& token : sentence.tokens()) {
    const std::size_t size = without_spaces(sentence.view(token.form)).size();
    tokens.push_back({end, end + size});
    end += size;
    for (std::size_t word = token.first_word; word <= token.last_word(); ++word) {
      const std::string_view form = sentence.form(word);
      words.push_back({tokens.back(), to_lower(token.words > 1 ? form : without_spaces(form)),
                       token.words > 1 && size > 0});
    }
  }
  sentences.push_back({begin, end});
}

std::int64_t count_shared(std::span<const Span> gold, std::span<const Span> guessed) {
  return std::ranges::count_if(guessed, [&](Span span) {
    return std::ranges::count(std::ranges::equal_range(gold, span.begin, {}, &Span::begin), span) >
           0;
  });
}

Pairs align_words(const Splitting& gold_splitting, const Splitting& guessed_splitting) {
  Pairs pairs;
  for (Remaining gold{gold_splitting.words}, guessed{guessed_splitting.words};
       !gold.empty() && !guessed.empty();) {
    if (gold.is_multiword() || guessed.is_multiword()) {
      align_region(gold, guessed, pairs);
    } else if (gold.token() == guessed.token()) {
      pairs.emplace_back(gold.next++, guessed.next++);
    } else {
      ++(gold.token().begin <= guessed.token().begin ? gold : guessed).next;
    }
  }
  return pairs;
}

}  // namespace tagger
