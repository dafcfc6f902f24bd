#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "autodiff/pretrained.hpp"

namespace autodiff::pretrained {

/// The families differ in their names for things, their positions and their head for texts.
enum class Family : std::uint8_t { bert, distilbert, roberta };

/// What a "config.json" says.
struct Config {
  /// Throws FileError, naming any setting that is damaged or not implemented.
  static Config parse(std::string_view text);

  [[nodiscard]] Index max_pieces() const { return positions - (padding + 1); }

  /// A lower bound, with which to refuse a file before anything is allocated for it.
  [[nodiscard]] Index least_weights() const {
    return (vocabulary + positions + types + layers * (4 * width + 2 * hidden)) * width;
  }

  void set_dropout(double rate) { dropout = attention_dropout = head_dropout = rate; }

  /// The name of the class in `transformers` for its family, with that head.
  [[nodiscard]] std::string class_name(Head with) const;

  Family family = Family::bert;
  std::string_view class_stem;
  Index vocabulary = 0;
  Index positions = 0;
  Index padding = -1;  ///< For RoBERTa, the id and position of `<pad>`, which the others follow.
  Index types = 0;     ///< 0 if the model does not tell the texts of a pair apart.
  Index width = 0;
  Index layers = 0;
  Index heads = 0;
  Index hidden = 0;
  Var (*activation)(const Var&) = nullptr;
  double epsilon = 0;
  double dropout = 0;
  double attention_dropout = 0;
  double head_dropout = 0;
  Head head = Head::none;           ///< The one that the weights have.
  std::vector<std::string> labels;  ///< Of that head.
};

}  // namespace autodiff::pretrained
