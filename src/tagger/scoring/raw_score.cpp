#include "tagger/scoring/raw_score.hpp"

#include <algorithm>
#include <deque>
#include <set>
#include <tuple>

#include "tagger/scoring/alignment.hpp"
#include "text/entities.hpp"
#include "text/fields.hpp"
#include "text/running_text.hpp"
#include "text/unicode.hpp"
#include "text/written_sentence.hpp"

namespace tagger {
namespace {

constexpr std::size_t sentences_in_unmarked_paragraph = 10;

constexpr std::string_view universal_features =
    "Abbr Animacy Aspect Case Definite Degree Evident Foreign Gender Mood NumType Number Person "
    "Polarity Polite Poss PronType Reflex Tense VerbForm Voice";

Fields universal_among(std::string_view features) {
  Fields kept = split_at(features, '|');
  std::erase_if(kept, [](std::string_view feature) {
    return !is_among(feature.substr(0, feature.find('=')), universal_features);
  });
  std::ranges::sort(kept);
  return kept;
}

bool is_right(Column column, std::string_view gold, std::string_view guess) {
  if (gold == guess || (column == Column::lemma && gold == no_tag)) return true;
  if (column == Column::feats) return universal_among(gold) == universal_among(guess);
  return to_nfc(gold) == guess;
}

void add(Matches& matches, std::size_t gold, std::size_t guessed, std::size_t correct) {
  matches.gold += static_cast<std::int64_t>(gold);
  matches.guessed += static_cast<std::int64_t>(guessed);
  matches.correct += static_cast<std::int64_t>(correct);
}

/// Some whole paragraphs, as the treebank or the model has them.
struct Side {
  void add(Sentence&& sentence) {
    splitting.add(sentence);
    sentences.push_back(std::move(sentence));
  }

  [[nodiscard]] Fields tags(Column column) const {
    Fields all;
    for (const Sentence& sentence : sentences) {
      for (std::size_t i = 0; i < sentence.size(); ++i) all.push_back(sentence.tag(i, column));
    }
    return all;
  }

  /// Where each begins and ends, and its type.
  [[nodiscard]] auto entities(std::span<const std::string_view> tags) const {
    std::set<std::tuple<std::size_t, std::size_t, std::string>> all;
    for (std::size_t first = 0; const Sentence& sentence : sentences) {
      for (const auto& [begin, end, type] : find_entities(tags.subspan(first, sentence.size()))) {
        all.emplace(splitting.words[first + begin].token.begin,
                    splitting.words[first + end - 1].token.end, ascii_lower(type));
      }
      first += sentence.size();
    }
    return all;
  }

  std::deque<Sentence> sentences;
  Splitting splitting;
};

class RawScorer {
 public:
  RawScorer(const TaggerModel& model, RawScore& score) : model_(model), score_(score) {}

  void add_file(SentenceReader& treebank) {
    bool has_marks = false, shows_spacing = false;
    std::size_t count = 0;
    for (Sentence sentence; treebank.read(sentence);) {
      if (sentence.empty()) continue;
      has_marks = has_marks || sentence.starts_paragraph();
      if (has_marks ? sentence.starts_paragraph() : count % sentences_in_unmarked_paragraph == 0) {
        text_ += "\n\n";
        if (gold_.splitting.words.size() >= WordBatch::enough_words) score_paragraphs();
      } else {
        text_ += ' ';
      }
      const WrittenSentence written(sentence);
      text_ += written.text;
      shows_spacing = shows_spacing || written.shows_spacing;
      gold_.add(std::exchange(sentence, {}));
      ++count;
    }
    if (count == 0) fail<FileError>("{}: the file has no sentences", treebank.name());
    if (!shows_spacing) {
      fail<FileError>("{}: --raw needs the text, but the file has no '# text' and no SpaceAfter",
                      treebank.name());
    }
    score_paragraphs();
    for (const Column column : columns_in_file_) {
      const Matches& own = columns_[column];
      add(score_.columns[column], own.gold, own.guessed, own.correct);
    }
  }

 private:
  void score_paragraphs() {
    const Side gold = std::exchange(gold_, {});
    Side guessed;
    split_text(std::exchange(text_, {}), model_.tokenizer(), InputFormat::raw,
               [&](Sentence&& sentence) { guessed.add(std::move(sentence)); });
    const Splitting &right = gold.splitting, &found = guessed.splitting;
    const auto pairs = align_words(right, found);
    add(score_.tokens, right.tokens.size(), found.tokens.size(),
        count_shared(right.tokens, found.tokens));
    add(score_.sentences, right.sentences.size(), found.sentences.size(),
        count_shared(right.sentences, found.sentences));
    add(score_.words, right.words.size(), found.words.size(), pairs.size());

    std::deque<Prediction> predictions;
    const PerColumn<Fields> guesses = predict(guessed, predictions);
    for (const Column column : model_.columns()) {
      const Fields answers = gold.tags(column);
      const Fields& tags = guesses[index_of(column)];
      if (std::ranges::count(answers, no_tag) < std::ssize(answers))
        columns_in_file_.insert(column);
      if (column == Column::ner) {
        const auto wanted = gold.entities(answers), given = guessed.entities(tags);
        add(columns_[column], wanted.size(), given.size(),
            std::ranges::count_if(given,
                                  [&](const auto& entity) { return wanted.contains(entity); }));
      } else {
        add(columns_[column], answers.size(), tags.size(),
            std::ranges::count_if(pairs, [&](auto pair) {
              return is_right(column, answers[pair.first], tags[pair.second]);
            }));
      }
    }
  }

  // In batches, as a paragraph may be of any size. The tags are views of `predictions`.
  PerColumn<Fields> predict(const Side& side, std::deque<Prediction>& predictions) const {
    PerColumn<Fields> tags;
    for (auto next = side.sentences.begin(); next != side.sentences.end();) {
      WordBatch batch;
      while (next != side.sentences.end() && !batch.is_full()) batch.add(*next++);
      for (const Guesses& guesses : predictions.emplace_back(model_.predict(batch)).tagging()) {
        Fields& own = tags[index_of(guesses.column())];
        for (std::size_t word = 0; word < guesses.size(); ++word) own.push_back(guesses.tag(word));
      }
    }
    return tags;
  }

  const TaggerModel& model_;
  RawScore& score_;
  std::map<Column, Matches> columns_;
  std::set<Column> columns_in_file_;
  Side gold_;         // not yet scored
  std::string text_;  // of those sentences
};

}  // namespace

void add_raw_score(const TaggerModel& model, SentenceReader& treebank, RawScore& score) {
  RawScorer(model, score).add_file(treebank);
}

}  // namespace tagger
