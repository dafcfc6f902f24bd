#include "tagger/scoring/evaluate.hpp"

#include "autodiff/io/batching.hpp"

namespace tagger {
namespace {

/// Batches of about so many words, so that long sentences do not multiply the memory.
autodiff::Schedule batch_sizes(const autodiff::Layout& layout) {
  constexpr Index batch_words = 4096;
  std::vector<double> sizes{0};
  for (Index sentence = 0, words = 0; sentence < layout.count(); ++sentence) {
    if (words >= batch_words) {
      sizes.push_back(0);
      words = 0;
    }
    ++sizes.back();
    words += layout.length(sentence);
  }
  return autodiff::schedule::listed(sizes);
}

}  // namespace

Score evaluate(const TaggerModel& tagger, const Corpus& gold) {
  Score score;
  for (const auto& [words, labels] :
       autodiff::multibatch(batch_sizes(gold.words.layout()), gold.words, gold.labels)) {
    const auto guesses = tagger.predict(words);
    const auto answers = labels.data().values<Index>();
    for (std::size_t word = 0; word < guesses.size(); ++word) {
      if (answers[word] < 0) continue;
      ++score.words;
      if (guesses[word] == gold.tags[answers[word]]) ++score.correct;
    }
  }
  return score;
}

}  // namespace tagger
