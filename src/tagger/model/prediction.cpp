#include "tagger/model/prediction.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "autodiff/ops/reduce.hpp"
#include "autodiff/ops/softmax.hpp"

namespace tagger {
namespace {

float checked(float probability) {
  if (std::isnan(probability)) throw ValueError("a score is not a number; is the model damaged?");
  return probability > 0 ? std::min(probability, 1.0F) : 0;  // rounding may stray
}

/// Puts `best` first in `order`, and after it the likeliest others, up to `count` in all.
void rank_tags(std::span<const float> probabilities, Index best, std::size_t count,
               std::vector<Index>& order) {
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[0], order[best]);
  std::partial_sort(
      order.begin() + 1, order.begin() + static_cast<Index>(count), order.end(),
      [&](Index a, Index b) {
        return probabilities[a] != probabilities[b] ? probabilities[a] > probabilities[b] : a < b;
      });
}

}  // namespace

void Prediction::add_tags(Column column, std::span<const std::string> tags,
                          const ad::Ragged& scores, const std::optional<ad::CRF>& crf,
                          const PredictOptions& options) {
  const auto best =
      (crf ? crf->decode(scores).data() : ad::argmax(scores.data(), -1).value()).to_vector<Index>();
  const std::size_t per_word = 1 + std::min(options.runners_up, tags.size() - 1);
  std::vector<Guess> guesses;
  guesses.reserve(best.size() * per_word);
  if (!options.probabilities && options.runners_up == 0) {
    for (const Index label : best) guesses.push_back({tags[label]});
    return add(column, std::move(guesses), per_word);
  }
  auto all =
      (crf ? crf->marginals(scores).data() : ad::softmax(scores.data()).value()).to_vector<float>();
  for (float& probability : all) probability = checked(probability);
  std::vector<Index> order(tags.size());
  for (std::size_t word = 0; word < best.size(); ++word) {
    const auto probabilities = std::span(all).subspan(word * order.size(), order.size());
    rank_tags(probabilities, best[word], per_word, order);
    for (const Index label : std::span(order).first(per_word)) {
      guesses.push_back({tags[label], probabilities[label]});
    }
  }
  add(column, std::move(guesses), per_word);
}

void Prediction::add_lemmas(const Lemmatizer& lemmatizer, const ad::Ragged& scores,
                            std::span<const Word> words, const PredictOptions& options) {
  const auto best = ad::argmax(scores.data(), -1).value().to_vector<Index>();
  const ad::Tensor all = ad::softmax(scores.data()).value().to(ad::Device::cpu());
  const std::size_t scripts = lemmatizer.scripts();
  const std::size_t per_word = 1 + std::min(options.runners_up, scripts - 1);
  std::vector<Guess> guesses;
  guesses.reserve(words.size() * per_word);
  for (std::size_t word = 0; word < words.size(); ++word) {
    const auto probabilities = all.values<float>().subspan(word * scripts, scripts);
    checked(probabilities[0]);  // a softmax has NaN everywhere or nowhere
    const Letters letters(words[word].form);
    const std::string_view tag = tagging_.empty() ? std::string_view() : tagging_[0].tag(word);
    if (!options.probabilities && options.runners_up == 0) {
      guesses.push_back(
          {lemmas_.emplace_back(lemmatizer.best(letters, tag, probabilities, best[word]))});
      continue;
    }
    std::vector<Lemmatizer::Lemma> ranked =
        lemmatizer.ranked(letters, tag, probabilities, per_word > 1);
    ranked.resize(per_word, {std::string(no_tag)});
    for (auto& [text, probability] : ranked) {
      guesses.push_back({lemmas_.emplace_back(std::move(text)), probability});
    }
  }
  add(Column::lemma, std::move(guesses), per_word);
}

std::vector<Guesses> Prediction::words(std::size_t first, std::size_t count) const {
  std::vector<Guesses> some = tagging_;
  for (Guesses& guesses : some) guesses = guesses.words(first, count);
  return some;
}

void Prediction::add(Column column, std::vector<Guess> guesses, std::size_t per_word) {
  tagging_.emplace_back(column, guesses_.emplace_back(std::move(guesses)), per_word);
}

}  // namespace tagger
