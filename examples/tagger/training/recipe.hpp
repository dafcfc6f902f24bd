#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "autodiff/io/safetensors.hpp"
#include "autodiff/optim/optimizer.hpp"

namespace tagger {

using autodiff::Index;

/// How the rate goes on after its warm-up.
enum class RateShape : std::uint8_t { constant, linear, cosine };
inline constexpr std::array<std::string_view, 3> rate_shape_names{"constant", "linear", "cosine"};

enum class Method : std::uint8_t { adam, radam, sgd };
inline constexpr std::array<std::string_view, 3> method_names{"adam", "radam", "sgd"};

/// How to train a network.
struct Recipe {
  /// `least_steps` raises the epochs to no more than this.
  static constexpr Index most_added_epochs = 100;

  /// Throws ValueError, naming the flags, if a step would decay the weights past zero.
  void check() const;

  /// The same, with `least_steps` and `full_decay_steps` applied to so many sentences.
  [[nodiscard]] Recipe for_data(Index sentences) const;

  [[nodiscard]] Index steps_per_epoch(Index sentences) const {
    return (sentences + batch_sentences - 1) / batch_sentences;
  }

  [[nodiscard]] autodiff::Schedule rates(Index steps) const;

  /// Those of `tables` that are not frozen get the table decay.
  [[nodiscard]] autodiff::Optimizer optimizer(const std::vector<autodiff::Parameter>& parameters,
                                              std::vector<autodiff::Parameter> tables,
                                              Index steps) const;

  /// Each setting under its flag.
  [[nodiscard]] autodiff::Metadata settings() const;

  bool operator==(const Recipe&) const = default;

  Index epochs = 10;
  Index least_steps = 0;  ///< Small data needs more epochs.
  Index batch_sentences = 64;
  Index patience = 0;      ///< Stop after so many epochs without a better dev score; 0: never.
  bool keep_best = false;  ///< Save the epoch with the best dev score, not the last.

  Method method = Method::adam;
  double rate = 1e-3;
  RateShape rate_shape = RateShape::constant;
  double warmup = 0;   ///< A share of the steps.
  double beta1 = 0.9;  ///< Also SGD's momentum.
  double beta2 = 0.999;
  double decay = 0.01;

  /// Added to that for the embedding tables, where it pulls rare rows to zero between their uses.
  double table_decay = 0;

  /// An epoch of more steps than this gets no more table decay in all; 0 for no such limit.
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
