#include "tagger/train.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <filesystem>

#include "autodiff/autodiff.hpp"
#include "tagger/progress_bar.hpp"

namespace tagger {
namespace {

namespace ad = autodiff;

void check_destination(const TrainOptions& options) {
  for (const std::string& input : {options.train_path, options.dev_path}) {
    if (std::error_code missing; std::filesystem::equivalent(input, options.model_path, missing)) {
      throw ad::FileError(fmt::format("{}: the model would overwrite its own data", input));
    }
  }
  ad::check_writable(options.model_path);
}

class Trainer {
 public:
  Trainer(const Corpus& corpus, const Tagger& tagger, const TrainOptions& options)
      : corpus_(corpus),
        network_(tagger.network()),
        options_(options),
        adam_(network_.parameters(), options.preset.optimizer()) {}

  EpochReport run_epoch(Index epoch) {
    // An epoch's order and dropout masks follow from the seed and its number alone.
    ad::Rng rng = ad::Rng(options_.seed).fork(epoch);
    const Index total_words = corpus_.words.layout().rows();
    ProgressBar progress(fmt::format("epoch {}/{}", epoch, options_.preset.epochs), total_words);
    const auto start = std::chrono::steady_clock::now();
    double loss = 0;
    double tagged = 0;
    Index words_done = 0;
    for (const auto& [words, labels] : ad::multibatch(
             options_.preset.batch_sentences, {.shuffle = &rng}, corpus_.words, corpus_.labels)) {
      const auto gold = labels.data().values<Index>();
      const auto count = static_cast<double>(
          std::count_if(gold.begin(), gold.end(), [](Index label) { return label >= 0; }));
      loss += count * step(words, labels.data(), rng.split());
      tagged += count;
      progress.update(words_done += words.layout().rows());
    }
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    return {epoch, loss / tagged, static_cast<double>(total_words) / time.count()};
  }

  ad::AveragesScope use_averages() { return adam_.use_averages(); }

 private:
  double step(const ad::Ragged& words, const ad::Tensor& labels, ad::Rng rng) {
    ad::Tape tape(ad::Mode::train, rng);
    const ad::Var scores = network_(tape.input(words.to(options_.device)));
    const ad::Var loss = ad::cross_entropy(scores, labels.to(options_.device));
    tape.backward(loss);
    adam_.step();
    return loss.item();
  }

  const Corpus& corpus_;
  ad::Model network_;
  const TrainOptions& options_;
  ad::Adam adam_;
};

}  // namespace

void train(const TrainOptions& options, const std::function<void(const EpochReport&)>& report) {
  check_destination(options);
  const Corpus corpus = Corpus::read(options.train_path, options.column);
  std::optional<Corpus> dev;
  if (!options.dev_path.empty()) dev = Corpus::read(options.dev_path, options.column);

  const Tagger tagger(options.preset.architecture, corpus.tags, options.column,
                      {.device = options.device, .seed = options.seed});
  Trainer trainer(corpus, tagger, options);
  for (Index epoch = 1; epoch <= options.preset.epochs; ++epoch) {
    EpochReport result = trainer.run_epoch(epoch);
    if (dev) {
      const auto averaged = trainer.use_averages();
      result.dev = evaluate(tagger, *dev);
    }
    report(result);
  }
  const auto averaged = trainer.use_averages();
  tagger.save(options.model_path, "averaged");
}

}  // namespace tagger
