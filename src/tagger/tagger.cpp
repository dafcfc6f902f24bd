// Implements autodiff::Tagger, the public class of <autodiff/tagger.hpp>.

#include "autodiff/tagger.hpp"
#include "tagger/model/tagger_model.hpp"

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

}  // namespace

struct Tagger::Loaded {
  tagger::TaggerModel model;
};

Tagger::Tagger(const std::string& path, const TaggerOptions& options)
    : loaded_(std::make_shared<Loaded>(Loaded{tagger::TaggerModel::load(path, options.device)})) {}

const std::vector<std::string>& Tagger::tags() const { return loaded_->model.tags(); }

std::string Tagger::column() const {
  return std::string(text::column_name(loaded_->model.column()));
}

std::vector<Tagger::TaggedWord> Tagger::tag(const std::vector<std::string>& words,
                                            const TagOptions& options) const {
  return std::move(tag_all({Sentence{words}}, options).front());
}

std::vector<std::vector<Tagger::TaggedWord>> Tagger::tag_all(const std::vector<Sentence>& sentences,
                                                             const TagOptions& options) const {
  if (options.runners_up < 0) throw ValueError("the number of runners-up is negative");
  std::vector<std::vector<TaggedWord>> tagged;
  for (auto next = sentences.begin(); next != sentences.end();) {
    tagger::WordBatch batch;
    while (next != sentences.end() && !batch.is_full()) add(*next++, batch);
    const tagger::Prediction prediction = loaded_->model.predict(
        batch, {.probabilities = true, .runners_up = static_cast<std::size_t>(options.runners_up)});
    std::size_t word = 0;
    for (const Index length : batch.lengths) {
      std::vector<TaggedWord>& sentence = tagged.emplace_back(length);
      for (TaggedWord& each : sentence) each = copy_of(prediction.guesses()[word++]);
    }
  }
  return tagged;
}

}  // namespace autodiff
