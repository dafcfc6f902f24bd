#include "tagger/training/evaluate.hpp"

#include "autodiff/io/batching.hpp"
#include "tagger/scoring/iob.hpp"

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

Evaluation::Evaluation(const TaggerModel& model, const Corpus& gold)
    : model_(model), gold_(gold), examples_(gold, model) {
  for (const std::string& form : gold.forms) unseen_.push_back(model.is_unseen(form));
}

Score Evaluation::score() const {
  Scorer scorer({.entities = are_entity_tags(model_.tags())});
  std::vector<ScoredWord> sentence;
  for (const auto& [words, labels] :
       autodiff::multibatch(batch_sizes(gold_.words.layout()), gold_.words, gold_.labels)) {
    const Prediction prediction = model_.predict(examples_.ids(words));
    const auto places = words.data().values<Index>(), answers = labels.data().values<Index>();
    Index word = 0;
    for (const Index end : words.layout().offsets().subspan(1)) {
      for (sentence.clear(); word < end; ++word) {
        sentence.push_back({answers[word] < 0 ? no_tag : gold_.tags[answers[word]],
                            prediction.guesses().tag(word), unseen_[places[word]]});
      }
      scorer.add(sentence);
    }
  }
  return scorer.score();
}

}  // namespace tagger
