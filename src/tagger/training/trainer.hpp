#pragma once

#include <functional>
#include <optional>

#include "autodiff/distributed/data_parallel.hpp"
#include "autodiff/io/checkpoint.hpp"
#include "tagger/training/examples.hpp"
#include "tagger/training/losses.hpp"
#include "tagger/training/train_options.hpp"

namespace tagger {

/// Takes a network through the epochs of a recipe. The network and the corpus must outlive it.
class Trainer {
 public:
  /// The corpus is as for Losses. The ranks share each of the recipe's batches, whose size must be
  /// a multiple of their number.
  Trainer(const Network& network, const Corpus& corpus, const Recipe& recipe, std::uint64_t seed,
          const autodiff::World& world = {});

  /// Everything that changes as the run goes on, under names that start with `prefix`.
  void track_in(autodiff::Checkpoint& checkpoint, const std::string& prefix = "");

  [[nodiscard]] Position done() const { return done_; }

  /// Runs the next epoch, or what is left of it. Returns nothing if it was stopped. After a
  /// WorldError too, the state is that of the last whole step.
  std::optional<EpochMetrics> run_epoch(const std::function<bool()>& should_stop,
                                        std::string_view title = "epoch");

  /// While the result lives, the network has the weights that are meant for use.
  [[nodiscard]] std::optional<autodiff::AveragesScope> use_averages();

 private:
  /// Adds to the epoch's loss and its count of tagged words, once no rank is needed any more.
  void step(const autodiff::Ragged& words, const autodiff::Tensor& labels, autodiff::Rng rng);

  const Network& network_;
  const Corpus& corpus_;
  Recipe recipe_;
  Index steps_;  // of the whole run
  std::uint64_t seed_;
  autodiff::Device device_;
  autodiff::World world_;
  Examples examples_;
  Losses losses_;
  autodiff::DataParallel parallel_;
  autodiff::Optimizer optimizer_;

  Position done_;
  double loss_ = 0;  // summed over the epoch's tagged words so far, on all ranks
  autodiff::Tensor
      running_loss_;  // the same while steps are taken: reading it would wait for a GPU
  double tagged_ = 0;
};

}  // namespace tagger
