#include "tagger/scoring/scorecard.hpp"

#include <deque>

#include "tagger/model/tagger_model.hpp"
#include "tagger/scoring/gold_tags.hpp"
#include "tagger/scoring/iob.hpp"

namespace tagger {
namespace {

// A batch also ends once its sentences, with their comments, take this much.
constexpr std::size_t batch_bytes = std::size_t{4} << 20;

/// The counts for one reading of the file.
struct Counts {
  /// `blank` stands for the gold tag of a word that has none.
  void add(const WordBatch& batch, std::vector<ScoredWord> words, std::string_view blank) {
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (words[i].gold == no_tag) words[i].gold = blank;
      if (words[i].gold != no_tag) tally.add(words[i].gold, words[i].guess, batch.words[i].form);
    }
    for (Index first = 0; const Index length : batch.lengths) {
      scorer.add(std::span(words).subspan(std::exchange(first, first + length), length));
    }
  }

  Scorer scorer;
  TagTally tally = {};
};

}  // namespace

Scorecard score_file(const TaggerModel& model, SentenceReader& gold, std::size_t max_confusions) {
  GoldTags tags(gold.name(), model.column(), model.tags());
  Counts as_given{Scorer({.entities = are_entity_tags(model.tags())})};
  Counts with_outside = as_given;
  Sentence next;
  for (bool more = true; more;) {
    std::deque<Sentence> sentences;  // which stay in place, as the batch has views of them
    WordBatch batch;
    std::vector<ScoredWord> scored;
    for (std::size_t bytes = 0; !batch.is_full() && bytes < batch_bytes;) {
      more = gold.read(next);
      if (!more) break;
      if (!(tags.is_tagged(next) || tags.blanks_may_be_outside()) || next.empty()) continue;
      for (std::size_t word = 0; word < next.size(); ++word) {
        scored.push_back({tags.add(next, word).name, {}, model.is_unseen(next.form(word))});
      }
      bytes += next.text().size();
      batch.add(sentences.emplace_back(next));
    }
    if (sentences.empty()) continue;
    const Prediction prediction = model.predict(batch);
    for (std::size_t i = 0; i < scored.size(); ++i) scored[i].guess = prediction.guesses().tag(i);
    as_given.add(batch, scored, no_tag);
    if (tags.blanks_may_be_outside()) with_outside.add(batch, scored, tags.outside());
  }
  tags.check_any();
  const auto& [scorer, tally] = tags.blanks_may_be_outside() ? with_outside : as_given;
  return {.column = model.column(),
          .score = scorer.score(),
          .knows_unseen = model.knows_its_training_words(),
          .entity_types = scorer.entity_types(),
          .tags = tally.tags(),
          .confusions = tally.confusions(max_confusions)};
}

}  // namespace tagger
