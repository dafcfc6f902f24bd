#include "tagger/scoring/tag_tally.hpp"

#include <algorithm>

#include "tagger/common.hpp"
#include "text/printable.hpp"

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

// The space-saving algorithm: when the list is full, a new word replaces the one with the lowest
// count and inherits that count. So a frequent word is sure to stay.
void TagTally::Mistakes::add(const std::string& form) {
  ++count;
  auto place = std::ranges::find(candidates, form, &Candidate::form);
  if (place == candidates.end()) {
    if (candidates.size() < max_candidates) candidates.emplace_back();
    place = std::ranges::min_element(candidates, {}, &Candidate::credit);
    *place = {.form = form, .credit = place->credit};
  }
  ++place->count;
  ++place->credit;
}

std::vector<std::string> TagTally::Mistakes::examples() const {
  std::vector<Candidate> ranked = candidates;
  std::ranges::stable_sort(ranked, std::greater(), &Candidate::count);
  std::vector<std::string> forms(std::min(max_examples, ranked.size()));
  for (std::size_t i = 0; i < forms.size(); ++i) forms[i] = ranked[i].form;
  return forms;
}

std::vector<Confusion> TagTally::confusions(std::size_t most) const {
  std::vector<Confusion> all;
  all.reserve(mistakes_.size());
  for (const auto& [tags, mistakes] : mistakes_) {
    all.push_back({tags.first, tags.second, mistakes.count, mistakes.examples()});
  }
  std::ranges::stable_sort(all, std::greater(), &Confusion::count);
  all.resize(std::min(most, all.size()));
  return all;
}

}  // namespace tagger
