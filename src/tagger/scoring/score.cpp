#include "tagger/scoring/score.hpp"

#include <algorithm>
#include <deque>
#include <vector>

#include "text/entities.hpp"
#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace tagger {
namespace {

double share(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

double Matches::precision() const { return share(correct, guessed); }
double Matches::recall() const { return share(correct, gold); }
double Matches::f1() const { return share(2 * correct, gold + guessed); }

double Score::accuracy() const { return share(correct, words); }
double Score::unseen_accuracy() const { return share(unseen_correct, unseen_words); }

Scorer::Scorer(const Options& options) : counts_blanks_(options.blanks) {
  if (options.entities) score_.entities.emplace();
}

Scorer::Scorer(Column column, std::span<const std::string> tags)
    : Scorer(
          {.entities = column != Column::feats && column != Column::lemma && are_entity_tags(tags),
           .blanks = column == Column::feats}) {}

void Scorer::add(std::span<const ScoredWord> sentence) {
  std::deque<std::string> normalised;
  std::vector<std::string_view> gold;
  std::vector<std::string_view> guessed;
  for (const ScoredWord& word : sentence) {
    gold.push_back(is_ascii(word.gold) ? word.gold : normalised.emplace_back(to_nfc(word.gold)));
    guessed.push_back(word.gold.empty() || word.gold == no_tag ? no_tag : word.guess);
    if (word.gold.empty() || (word.gold == no_tag && !counts_blanks_)) continue;
    const bool correct = gold.back() == word.guess;
    ++score_.words;
    score_.correct += correct;
    score_.unseen_words += word.unseen;
    score_.unseen_correct += word.unseen && correct;
  }
  if (!score_.entities) return;
  const auto count = [this, &total = *score_.entities](const Entity& entity,
                                                       std::int64_t Matches::*counter) {
    ++(total.*counter);
    ++(entity_types_[std::string(entity.type)].*counter);
  };
  const std::vector<Entity> answers = find_entities(gold);
  for (const Entity& answer : answers) count(answer, &Matches::gold);
  for (const Entity& guess : find_entities(guessed)) {
    count(guess, &Matches::guessed);
    const auto answer = std::ranges::lower_bound(answers, guess.begin, {}, &Entity::begin);
    if (answer != answers.end() && *answer == guess) count(guess, &Matches::correct);
  }
}

}  // namespace tagger
