#include "tagger/scoring/tag_tally.hpp"

#include <algorithm>

#include "tagger/report/printable.hpp"

namespace tagger {
namespace {

constexpr std::size_t max_candidates = 32;
constexpr std::size_t max_examples = 2;
constexpr int max_example_length = 40;

}  // namespace

void TagTally::add(std::string_view gold, std::string_view guess, std::string_view form) {
  Matches& of_gold = tags_[std::string(gold)];
  ++of_gold.gold;
  ++tags_[std::string(guess)].guessed;
  if (gold == guess) {
    ++of_gold.correct;
  } else {
    mistakes_[{std::string(gold), std::string(guess)}].add(shortened(form, max_example_length));
  }
}

// The space-saving algorithm: when the list is full, a new word takes over the rarest one's count.
// So a word that has more than its share of the mistakes is sure to stay.
void TagTally::Mistakes::add(const std::string& form) {
  ++count;
  auto place = std::ranges::find(candidates, form, &Candidate::form);
  if (place == candidates.end()) {
    if (candidates.size() < max_candidates) candidates.emplace_back();
    place = candidates.end() - 1;
    place->form = form;
  }
  ++place->count;
  for (; place != candidates.begin() && place[-1].count < place->count; --place) {
    std::iter_swap(place - 1, place);
  }
}

std::vector<Confusion> TagTally::confusions(std::size_t most) const {
  std::vector<Confusion> all;
  for (const auto& [tags, mistakes] : mistakes_) {
    all.push_back({tags.first, tags.second, mistakes.count, {}});
    for (std::size_t i = 0; i < std::min(max_examples, mistakes.candidates.size()); ++i) {
      all.back().examples.push_back(mistakes.candidates[i].form);
    }
  }
  std::ranges::stable_sort(all, std::greater(), &Confusion::count);
  all.resize(std::min(most, all.size()));
  return all;
}

}  // namespace tagger
