#include "tagger/scoring/scorecard.hpp"

#include <deque>

#include "tagger/model/tagger_model.hpp"
#include "tagger/scoring/gold_tags.hpp"
#include "tagger/scoring/iob.hpp"
#include "tagger/text/sentence_reader.hpp"

namespace tagger {
namespace {

// A batch also ends once its sentences, with their comments, take this much.
constexpr std::size_t batch_bytes = std::size_t{4} << 20;

class FileScorer {
 public:
  FileScorer(const TaggerModel& model, SentenceReader& reader)
      : model_(model),
        reader_(reader),
        gold_tags_(reader.name(), model.column()),
        scorer_({.entities = are_entity_tags(model.tags())}) {}

  Scorecard run(std::size_t max_confusions) {
    for (bool more = true; more;) {
      more = read_batch();
      if (!sentences_.empty()) score_batch();
    }
    gold_tags_.check_any();
    return {.column = model_.column(),
            .score = scorer_.score(),
            .knows_unseen = model_.knows_its_training_words(),
            .entity_types = scorer_.entity_types(),
            .tags = tally_.tags(),
            .confusions = tally_.confusions(max_confusions)};
  }

 private:
  /// False if the file has ended.
  bool read_batch() {
    batch_ = {};
    sentences_.clear();
    gold_.clear();
    for (std::size_t bytes = 0; !batch_.is_full() && bytes < batch_bytes;) {
      if (!reader_.read(sentence_)) return false;
      if (!gold_tags_.is_tagged(sentence_)) continue;
      for (std::size_t word = 0; word < sentence_.size(); ++word) {
        gold_.push_back(gold_tags_.add(sentence_, word).name);
      }
      bytes += sentence_.text().size();
      batch_.add(sentences_.emplace_back(sentence_));
    }
    return true;
  }

  void score_batch() {
    const Prediction prediction = model_.predict(batch_);
    std::vector<ScoredWord> scored;
    for (const Word& word : batch_.words) {
      const std::string_view gold = gold_[scored.size()];
      const std::string_view guess = prediction.guesses().tag(scored.size());
      scored.push_back({gold, guess, model_.is_unseen(word.form)});
      if (gold != no_tag) tally_.add(gold, guess, word.form);
    }
    for (std::span rest = scored; const Sentence& sentence : sentences_) {
      scorer_.add(rest.first(sentence.size()));
      rest = rest.subspan(sentence.size());
    }
  }

  const TaggerModel& model_;
  SentenceReader& reader_;
  GoldTags gold_tags_;
  Scorer scorer_;
  TagTally tally_;
  Sentence sentence_;
  std::deque<Sentence> sentences_;  // which stay in place, as the batch has views of them
  WordBatch batch_;
  std::vector<std::string_view> gold_;  // for each word of the batch
};

}  // namespace

Scorecard score_file(const TaggerModel& model, SentenceReader& gold, std::size_t max_confusions) {
  return FileScorer(model, gold).run(max_confusions);
}

}  // namespace tagger
