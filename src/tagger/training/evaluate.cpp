#include "tagger/training/evaluate.hpp"

namespace tagger {

Evaluation::Evaluation(const TaggerModel& model, const Corpus& gold) : model_(model), gold_(gold) {
  for (const std::string& form : gold.forms) unseen_.push_back(model.is_unseen(form));
}

Scores Evaluation::scores() const {
  std::map<Column, Scorer> scorers;
  for (const auto& [column, tags] : model_.model_tags()) {
    if (gold_.column(column_name(column)) != nullptr) scorers.try_emplace(column, column, tags);
  }
  for (Index first = 0; first < gold_.words.size();) {
    const WordBatch batch = batch_from(first);
    const Prediction prediction = model_.predict(batch);
    for (auto& [column, scorer] : scorers) {
      add_to(scorer, *gold_.column(column_name(column)), *guesses_of(prediction.tagging(), column),
             batch, gold_.words.layout().offsets()[first]);
    }
    first += std::ssize(batch.lengths);
  }
  Scores all;
  for (const auto& [column, scorer] : scorers) all[column] = scorer.score();
  return all;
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

void Evaluation::add_to(Scorer& scorer, const Labels& answers, Guesses guesses,
                        const WordBatch& batch, Index first_word) const {
  const auto places = gold_.words.data().values<Index>().subspan(first_word);
  const auto values = std::span(answers.values).subspan(first_word);
  std::vector<ScoredWord> sentence;
  for (Index word = 0; const Index length : batch.lengths) {
    for (sentence.clear(); std::ssize(sentence) < length; ++word) {
      sentence.push_back({values[word] < 0 ? std::string_view() : answers.tags[values[word]],
                          guesses.tag(word), unseen_[places[word]]});
    }
    scorer.add(sentence);
  }
}

}  // namespace tagger
