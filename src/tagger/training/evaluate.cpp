#include "tagger/training/evaluate.hpp"

#include "tagger/scoring/iob.hpp"

namespace tagger {

Evaluation::Evaluation(const TaggerModel& model, const Corpus& gold) : model_(model), gold_(gold) {
  for (const std::string& form : gold.forms) unseen_.push_back(model.is_unseen(form));
}

Score Evaluation::score() const {
  Scorer scorer({.entities = are_entity_tags(model_.tags())});
  for (Index first = 0; first < gold_.words.size();) {
    const WordBatch batch = batch_from(first);
    add_to(scorer, batch, gold_.words.layout().offsets()[first]);
    first += std::ssize(batch.lengths);
  }
  return scorer.score();
}

WordBatch Evaluation::batch_from(Index sentence) const {
  const autodiff::Layout& layout = gold_.words.layout();
  const auto places = gold_.words.data().values<Index>();
  WordBatch batch;
  for (; sentence < layout.count() && !batch.is_full(); ++sentence) {
    batch.lengths.push_back(layout.length(sentence));
    for (const Index place : places.subspan(layout.offsets()[sentence], batch.lengths.back())) {
      batch.words.push_back({gold_.forms[place], gold_.spaces[place]});
    }
  }
  return batch;
}

void Evaluation::add_to(Scorer& scorer, const WordBatch& batch, Index first_word) const {
  const Prediction prediction = model_.predict(batch);
  const auto places = gold_.words.data().values<Index>().subspan(first_word);
  const auto answers = gold_.labels.data().values<Index>().subspan(first_word);
  std::vector<ScoredWord> sentence;
  for (Index word = 0; const Index length : batch.lengths) {
    for (sentence.clear(); std::ssize(sentence) < length; ++word) {
      sentence.push_back({answers[word] < 0 ? no_tag : gold_.tags[answers[word]],
                          prediction.guesses().tag(word), unseen_[places[word]]});
    }
    scorer.add(sentence);
  }
}

}  // namespace tagger
