#include "tagger/training/trainer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "autodiff/autodiff.hpp"
#include "tagger/training/progress_bar.hpp"

namespace tagger {
namespace {

std::vector<ad::Parameter> trainable(const Network& network, const Losses& losses) {
  std::vector<ad::Parameter> all = network.parameters();
  std::ranges::copy(losses.parameters(), std::back_inserter(all));
  std::erase_if(all, [](const ad::Parameter& parameter) { return parameter.frozen(); });
  return all;
}

}  // namespace

Trainer::Trainer(const Network& network, const Corpus& corpus, const Recipe& recipe,
                 std::uint64_t seed, const ad::World& world)
    : network_(network),
      corpus_(corpus),
      recipe_(recipe),
      steps_(recipe.epochs * recipe.steps_per_epoch(corpus.words.size())),
      seed_(seed),
      device_(network.device()),
      world_(world),
      examples_(corpus, network, recipe),
      losses_(network, corpus, recipe),
      parallel_(world, trainable(network, losses_)),
      optimizer_(recipe.optimizer(trainable(network, losses_), network, steps_)) {}

// The optimizer tracks only the weights that it updates, so frozen word vectors are not saved.
void Trainer::track_in(ad::Checkpoint& checkpoint, const std::string& prefix) {
  checkpoint.track(prefix + "optimizer", optimizer_);
  checkpoint.track(prefix + "epochs", done_.epochs);
  checkpoint.track(prefix + "batches", done_.batches);
  checkpoint.track(prefix + "loss", loss_);
  checkpoint.track(prefix + "tagged", tagged_);
}

std::optional<EpochMetrics> Trainer::run_epoch(const std::function<bool()>& should_stop,
                                               std::string_view title) {
  // An epoch's order and dropout masks follow from the seed and its number alone.
  const Index epoch = done_.epochs + 1;
  ad::Rng rng = ad::Rng(seed_).fork(epoch);
  auto batches = ad::multibatch(recipe_.batch_sentences / world_.size(),
                                {.shuffle = &rng, .shard = world_.shard()}, corpus_.words,
                                ad::Ragged(losses_.labels(), corpus_.words.layout()));
  batches.seek(0, done_.batches);
  for (Index skipped = 0; skipped < done_.batches; ++skipped) rng.split();

  const Index all_words = corpus_.words.layout().rows();
  ProgressBar progress(fmt::format("{} {}/{}", title, epoch, recipe_.epochs), all_words);
  const Index words_before = all_words * done_.batches / batches.size();  // roughly, for the bar
  const auto start = std::chrono::steady_clock::now();
  Index words_done = 0;
  running_loss_ = ad::scalar(loss_).to(device_);
  try {
    for (const auto& [words, labels] : batches) {
      if (world_.sum(should_stop() ? 1 : 0) > 0) break;
      words_done += static_cast<Index>(world_.sum(static_cast<double>(words.layout().rows())));
      const ad::Rng draws = rng.split();
      step(words, labels.data(), world_.is_root() ? draws : draws.fork(world_.rank()));
      ++done_.batches;
      if (world_.is_root()) progress.update(std::min(all_words, words_before + words_done));
    }
  } catch (const ad::WorldError&) {
    optimizer_.zero_grad();
    loss_ = running_loss_.item();
    throw;
  }
  loss_ = running_loss_.item();
  if (done_.batches < batches.size()) return std::nullopt;
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  done_ = {epoch, 0};
  return EpochMetrics{.epoch = epoch,
                      .loss = std::exchange(loss_, 0) / std::exchange(tagged_, 0),
                      .learning_rate = recipe_.rates(steps_)(epoch * batches.size() - 1),
                      .seconds = time.count(),
                      .words_per_second = static_cast<double>(words_done) / time.count()};
}

std::optional<ad::AveragesScope> Trainer::use_averages() {
  if (!recipe_.average) return std::nullopt;
  return optimizer_.use_averages();
}

// Each loss is this rank's share of a mean over all ranks, so the gradients need only be summed.
void Trainer::step(const ad::Ragged& words, const ad::Tensor& labels, ad::Rng rng) {
  const ad::Ragged ids = examples_.ids_with_dropout(words, rng.fork("word dropout"));
  ad::Tape tape(ad::Mode::train, rng);
  const auto [loss, summed, tagged] =
      losses_(network_.vectors(tape, ids, examples_.pieces(words)), labels, world_);
  tape.backward(loss);
  parallel_.sum_gradients();
  const ad::Tensor summed_loss = world_.sum(summed);
  optimizer_.step();
  running_loss_ = running_loss_ + summed_loss;
  tagged_ += tagged;
}

}  // namespace tagger
