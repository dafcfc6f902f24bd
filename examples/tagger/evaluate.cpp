#include "tagger/evaluate.hpp"

#include "autodiff/io/batching.hpp"

namespace tagger {

Score evaluate(const Tagger& tagger, const Corpus& gold) {
  constexpr Index batch_sentences = 256;
  Score score;
  for (const auto& [words, labels] :
       autodiff::multibatch(batch_sentences, gold.words, gold.labels)) {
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
