#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "autodiff/io/safetensors.hpp"
#include "autodiff/optim/optimizer.hpp"
#include "tagger/model/network.hpp"

namespace tagger {

/// How the learning rate changes after its warm-up.
enum class RateSchedule : std::uint8_t { constant, linear, cosine };
inline constexpr std::array<std::string_view, 3> schedule_names{"constant", "linear", "cosine"};

enum class OptimizerKind : std::uint8_t { adam, radam, sgd };
inline constexpr std::array<std::string_view, 3> optimizer_names{"adam", "radam", "sgd"};

/// How to train a network.
struct Recipe {
  /// `min_steps` raises the epochs to no more than this.
  static constexpr Index max_added_epochs = 100;

  static constexpr double new_layer_factor = 10;

  /// Throws ValueError, naming the flags, if a step would decay the weights past zero.
  void check() const;

  /// The same, with `min_steps`, `full_decay_steps` and `table_weights_per_batch` applied to so
  /// many sentences and weights in the tables.
  [[nodiscard]] Recipe for_data(Index sentences, Index table_weights = 0) const;

  [[nodiscard]] Index steps_per_epoch(Index sentences) const {
    return (sentences + batch_sentences - 1) / batch_sentences;
  }

  [[nodiscard]] autodiff::Schedule rates(Index steps) const;

  /// For these of the network's parameters, and others. Its tables get the table decay. With a
  /// pretrained encoder, all that is outside it gets `new_layer_factor` times the rate.
  [[nodiscard]] autodiff::Optimizer optimizer(const std::vector<autodiff::Parameter>& parameters,
                                              const Network& network, Index steps) const;

  /// Each setting, keyed by the name of its flag.
  [[nodiscard]] autodiff::Metadata settings() const;

  bool operator==(const Recipe&) const = default;

  Index epochs = 10;
  Index min_steps = 0;  ///< Epochs are added until small data gets this many steps.
  Index batch_sentences = 64;

  /// A step walks every row of the tables. So that a word costs the same however large they grow,
  /// the batch size is multiplied by how often they hold this many weights. 0 turns that off.
  Index table_weights_per_batch = 0;

  Index patience = 0;      ///< Stop after so many epochs without a better dev score; 0: never.
  bool keep_best = false;  ///< Save the epoch with the best dev score, not the last.

  OptimizerKind method = OptimizerKind::adam;
  double rate = 1e-3;
  bool rate_by_size =
      false;  ///< A pretrained encoder's size gives the rate: see `fine_tuning_rate`.
  RateSchedule schedule = RateSchedule::constant;
  double warmup = 0;   ///< A share of the steps.
  double beta1 = 0.9;  ///< Also SGD's momentum.
  double beta2 = 0.999;
  double decay = 0.01;

  /// Extra weight decay for the embedding tables, which pulls rare rows to zero between their uses.
  double table_decay = 0;

  /// In an epoch of more steps than this, `table_decay` is scaled down so that the total per epoch
  /// stays the same. 0 turns that off.
  Index full_decay_steps = 0;

  double clip = 1;
  bool average = true;
  bool lazy_rows = false;

  double label_smoothing = 0;
  double joint = 0;  ///< The weight of the losses on the corpus's annotations.

  /// The chance that a word's whole form is hidden, as if it were unseen.
  double word_dropout = 0;

  /// An id that the data has n times is hidden with the chance a / (a + n), for this a.
  double rare_dropout = 0;

  double feature_dropout = 0;  ///< The chance that any one id is hidden.
  double case_dropout = 0;     ///< The chance that a sentence is shown in lower case.
};

}  // namespace tagger
