#include "tagger/scoring/scorecard.hpp"

#include <deque>

#include "tagger/model/tagger_model.hpp"
#include "tagger/scoring/gold_tags.hpp"
#include "tagger/scoring/iob.hpp"
#include "text/sentence_reader.hpp"

namespace tagger {
namespace {

// A batch also ends once its sentences, with their comments, take this much.
constexpr std::size_t batch_bytes = std::size_t{4} << 20;

/// The counts for one reading of the file.
struct Counts {
  /// `blank` stands for the gold tag of a word that has none.
  void add(std::vector<ScoredWord> sentence, std::span<const Word> words, std::string_view blank) {
    for (std::size_t i = 0; i < sentence.size(); ++i) {
      if (sentence[i].gold == no_tag) sentence[i].gold = blank;
      if (sentence[i].gold != no_tag) tally.add(sentence[i].gold, sentence[i].guess, words[i].form);
    }
    scorer.add(sentence);
  }

  Scorer scorer;
  TagTally tally = {};
};

class FileScorer {
 public:
  FileScorer(const TaggerModel& model, SentenceReader& reader)
      : model_(model),
        reader_(reader),
        gold_tags_(reader.name(), model.column(), model.tags()),
        counts_{Scorer({.entities = are_entity_tags(model.tags())})},
        with_outside_(counts_) {}

  Scorecard run(std::size_t max_confusions) {
    for (bool more = true; more;) {
      more = read_batch();
      if (!sentences_.empty()) score_batch();
    }
    gold_tags_.check_any();
    const auto& [scorer, tally] = gold_tags_.blanks_may_be_outside() ? with_outside_ : counts_;
    return {.column = model_.column(),
            .score = scorer.score(),
            .knows_unseen = model_.knows_its_training_words(),
            .entity_types = scorer.entity_types(),
            .tags = tally.tags(),
            .confusions = tally.confusions(max_confusions)};
  }

 private:
  /// False if the file has ended.
  bool read_batch() {
    batch_ = {};
    sentences_.clear();
    gold_.clear();
    for (std::size_t bytes = 0; !batch_.is_full() && bytes < batch_bytes;) {
      if (!reader_.read(sentence_)) return false;
      const bool counts = gold_tags_.is_tagged(sentence_) || gold_tags_.blanks_may_be_outside();
      if (!counts || sentence_.empty()) continue;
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
    for (std::size_t at = 0; const Sentence& sentence : sentences_) {
      const auto words = std::span(batch_.words).subspan(at, sentence.size());
      scored.clear();
      for (const Word& word : words) {
        scored.push_back({gold_[at], prediction.guesses().tag(at), model_.is_unseen(word.form)});
        ++at;
      }
      counts_.add(scored, words, no_tag);
      if (gold_tags_.blanks_may_be_outside())
        with_outside_.add(scored, words, gold_tags_.outside());
    }
  }

  const TaggerModel& model_;
  SentenceReader& reader_;
  GoldTags gold_tags_;
  Counts counts_;
  Counts with_outside_;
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
