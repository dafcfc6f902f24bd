#include "tagger/scoring/scorecard.hpp"

#include <algorithm>
#include <deque>

#include "tagger/scoring/gold_tags.hpp"
#include "tagger/tagger_model.hpp"

namespace tagger {
namespace {

// A batch also ends once its sentences, with their comments, take this much.
constexpr std::size_t batch_bytes = std::size_t{4} << 20;

}  // namespace

/// Adds one file's tags of one kind to the counts so far, in both readings of a word without one.
class FileScorer::ColumnInFile {
 public:
  ColumnInFile(const std::string& file, const ModelTags& model, const Counts& so_far)
      : column_(model.column),
        tags_(file, model.column, model.tags),
        as_given_(so_far),
        with_outside_(so_far) {}

  /// `words` has all but their tags.
  void add(const Sentence& sentence, Guesses guesses, std::vector<ScoredWord>& words) {
    if (!tags_.is_tagged(sentence) && !tags_.blanks_may_be_outside()) return;
    for (std::size_t word = 0; word < words.size(); ++word) {
      // There is no end to the lemmas, so none is remembered.
      words[word].gold =
          column_ == Column::lemma ? sentence.tag(word, column_) : tags_.add(sentence, word).name;
      words[word].guess = guesses.tag(word);
    }
    count(sentence, words, as_given_);
    if (!tags_.blanks_may_be_outside()) return;
    for (ScoredWord& word : words) word.gold = word.gold == no_tag ? tags_.outside() : word.gold;
    count(sentence, words, with_outside_);
  }

  [[nodiscard]] const GoldTags& tags() const { return tags_; }

  [[nodiscard]] Counts counts() && {
    Counts& counts = tags_.blanks_may_be_outside() ? with_outside_ : as_given_;
    counts.has_tags = true;
    return std::move(counts);
  }

 private:
  void count(const Sentence& sentence, std::span<const ScoredWord> words, Counts& counts) const {
    counts.scorer.add(words);
    for (std::size_t i = 0; column_ != Column::lemma && i < words.size(); ++i) {
      if (words[i].gold == no_tag && column_ != Column::feats) continue;
      counts.tally.add(words[i].gold, words[i].guess, sentence.form(i));
    }
  }

  Column column_;
  GoldTags tags_;
  Counts as_given_;
  Counts with_outside_;
};

FileScorer::FileScorer(const TaggerModel& model) : model_(model) {
  for (const auto& [column, tags] : model.model_tags()) counts_.push_back({Scorer(column, tags)});
}

void FileScorer::add(SentenceReader& gold) {
  std::deque<ColumnInFile> columns;
  for (const ModelTags& tags : model_.model_tags()) {
    columns.emplace_back(gold.name(), tags, counts_[columns.size()]);
  }
  Sentence next;
  for (bool more = true; more;) {
    std::deque<Sentence> sentences;  // which stay in place, as the batch has views of them
    WordBatch batch;
    for (std::size_t bytes = 0; !batch.is_full() && bytes < batch_bytes;) {
      more = gold.read(next);
      if (!more) break;
      bytes += next.text().size();
      if (!next.empty()) batch.add(sentences.emplace_back(next));
    }
    if (sentences.empty()) continue;
    const Prediction prediction = model_.predict(batch);
    for (std::size_t first = 0; const Sentence& sentence : sentences) {
      std::vector<ScoredWord> words(sentence.size());
      for (std::size_t i = 0; i < words.size(); ++i)
        words[i].unseen = model_.is_unseen(sentence.form(i));
      for (std::size_t i = 0; i < columns.size(); ++i) {
        columns[i].add(sentence, prediction.tagging()[i].words(first, words.size()), words);
      }
      first += words.size();
    }
  }
  const auto has_any = [](const ColumnInFile& column) { return column.tags().has_any(); };
  if (std::ranges::none_of(columns, has_any)) columns.front().tags().check_any();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (has_any(columns[i])) counts_[i] = std::move(columns[i]).counts();
  }
}

std::vector<Scorecard> FileScorer::scorecards(std::size_t max_confusions) const {
  std::vector<Scorecard> cards;
  for (std::size_t i = 0; i < counts_.size(); ++i) {
    const auto& [scorer, tally, has_tags] = counts_[i];
    if (!has_tags) continue;
    cards.push_back({.column = model_.columns()[i],
                     .score = scorer.score(),
                     .knows_unseen = model_.knows_its_training_words(),
                     .entity_types = scorer.entity_types(),
                     .tags = tally.tags(),
                     .confusions = tally.confusions(max_confusions)});
  }
  return cards;
}

}  // namespace tagger
