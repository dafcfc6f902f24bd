// Implements autodiff::Tagger, the public class of <autodiff/tagger.hpp>.

#include "autodiff/tagger.hpp"

#include <deque>

#include "tagger/tagger_model.hpp"
#include "text/entities.hpp"
#include "text/running_text.hpp"

namespace autodiff {
namespace {

void add(const Tagger::Sentence& sentence, tagger::WordBatch& batch) {
  const auto& [words, spaces] = sentence;
  if (!spaces.empty() && spaces.size() != words.size()) {
    text::fail<ValueError>("a sentence has {} words but {} spaces", words.size(), spaces.size());
  }
  for (std::size_t i = 0; i < words.size(); ++i) {
    batch.words.push_back({words[i], spaces.empty() || spaces[i]});
  }
  batch.lengths.push_back(std::ssize(words));
}

Tagger::TaggedWord copy_of(std::span<const text::Guess> guesses) {
  Tagger::TaggedWord word{std::string(guesses[0].tag), guesses[0].probability};
  for (const auto& [tag, probability] : guesses.subspan(1)) {
    word.runners_up.push_back({std::string(tag), probability});
  }
  return word;
}

Tagger::Tags tags_of(text::Tagging tagging, std::size_t word) {
  Tagger::Tags tags;
  for (const text::Guesses& guesses : tagging) {
    tags.emplace(text::column_name(guesses.column()), copy_of(guesses[word]));
  }
  return tags;
}

tagger::PredictOptions with_probabilities(Index runners_up) {
  if (runners_up < 0) throw ValueError("the number of runners-up is negative");
  return {.probabilities = true, .runners_up = static_cast<std::size_t>(runners_up)};
}

/// `result(tagging, word)` for each word of each sentence.
template <class Result>
std::vector<std::vector<Result>> tag_sentences(const tagger::TaggerModel& model,
                                               const std::vector<Tagger::Sentence>& sentences,
                                               const TagOptions& options,
                                               Result (*result)(text::Tagging, std::size_t)) {
  const tagger::PredictOptions wanted = with_probabilities(options.runners_up);
  std::vector<std::vector<Result>> tagged;
  for (auto next = sentences.begin(); next != sentences.end();) {
    tagger::WordBatch batch;
    while (next != sentences.end() && !batch.is_full()) add(*next++, batch);
    const tagger::Prediction prediction = model.predict(batch, wanted);
    for (std::size_t word = 0; const Index length : batch.lengths) {
      for (Result& each : tagged.emplace_back(length)) each = result(prediction.tagging(), word++);
    }
  }
  return tagged;
}

Tagger::TaggedSentence copy_of(const text::Sentence& sentence, text::Tagging tagging) {
  const auto span = [&](std::size_t first, std::size_t end, std::string_view type = {}) {
    const std::size_t origin = sentence.origin().bytes;
    return Tagger::Span{first, end, origin + sentence.source(first).offset,
                        origin + sentence.source(end - 1).end(), std::string(type)};
  };
  const Tagger::Span whole = span(0, sentence.size());
  Tagger::TaggedSentence tagged{whole.begin, whole.end, sentence.starts_paragraph()};
  for (std::size_t word = 0; word < sentence.size(); ++word) {
    const Tagger::Span own = span(word, word + 1);
    tagged.words.push_back(
        {std::string(sentence.form(word)), own.begin, own.end, tags_of(tagging, word)});
  }
  for (const text::Sentence::Token& token : sentence.tokens()) {
    if (token.words > 1)
      tagged.multiword_tokens.push_back(span(token.first_word, token.last_word() + 1));
  }
  if (const text::Guesses* entities = text::guesses_of(tagging, text::Column::ner)) {
    for (const auto& [begin, end, type] : text::find_entities(*entities)) {
      tagged.entities.push_back(span(begin, end, type));
    }
  }
  return tagged;
}

}  // namespace

struct Tagger::Loaded {
  tagger::TaggerModel model;
};

Tagger::Tagger(const std::string& path, const TaggerOptions& options)
    : loaded_(std::make_shared<Loaded>(Loaded{tagger::TaggerModel::load(path, options.device)})) {
  if (options.int8) loaded_->model.quantize();
}

const std::vector<std::string>& Tagger::tags() const { return loaded_->model.tags(); }

std::string Tagger::column() const { return columns().front(); }

std::vector<std::string> Tagger::columns() const {
  std::vector<std::string> names;
  for (const text::Column column : loaded_->model.columns())
    names.emplace_back(text::column_name(column));
  return names;
}

bool Tagger::has_splitter() const { return loaded_->model.splitter().has_value(); }

std::vector<Tagger::TaggedWord> Tagger::tag(const std::vector<std::string>& words,
                                            const TagOptions& options) const {
  return std::move(tag_all({Sentence{words}}, options).front());
}

std::vector<std::vector<Tagger::TaggedWord>> Tagger::tag_all(const std::vector<Sentence>& sentences,
                                                             const TagOptions& options) const {
  const auto first = [](text::Tagging tagging, std::size_t word) {
    return copy_of(tagging[0][word]);
  };
  return tag_sentences<TaggedWord>(loaded_->model, sentences, options, first);
}

std::vector<std::vector<Tagger::Tags>> Tagger::tag_columns(const std::vector<Sentence>& sentences,
                                                           const TagOptions& options) const {
  return tag_sentences(loaded_->model, sentences, options, tags_of);
}

std::vector<Tagger::TaggedSentence> Tagger::tag_text(std::string_view text,
                                                     const TextOptions& options) const {
  const tagger::PredictOptions wanted = with_probabilities(options.runners_up);
  std::vector<TaggedSentence> tagged;
  std::deque<text::Sentence> sentences;  // which stay in place, as the batch has views of them
  tagger::WordBatch batch;
  const auto tag_batch = [&] {
    const tagger::Prediction prediction = loaded_->model.predict(std::exchange(batch, {}), wanted);
    for (std::size_t first = 0; const text::Sentence& sentence : sentences) {
      tagged.push_back(copy_of(sentence, prediction.words(first, sentence.size())));
      first += sentence.size();
    }
    sentences.clear();
  };
  text::split_text(text, loaded_->model.tokenizer(),
                   options.sentence_per_line ? text::InputFormat::lines : text::InputFormat::raw,
                   [&](text::Sentence&& sentence) {
                     batch.add(sentences.emplace_back(std::move(sentence)));
                     if (batch.is_full()) tag_batch();
                   });
  if (!sentences.empty()) tag_batch();
  return tagged;
}

}  // namespace autodiff
