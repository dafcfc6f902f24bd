#pragma once

#include <optional>
#include <span>
#include <vector>

#include "autodiff/layers/crf.hpp"
#include "tagger/model/network_spec.hpp"
#include "tagger/model/word_pieces.hpp"

namespace tagger {

/// Layers that turn each word of a sentence into a vector, and score the tags of several outputs
/// from that. The names and the order of their parameters are part of the file formats.
class Network {
 public:
  struct Output {
    autodiff::Model linear;
    std::optional<autodiff::CRF> crf;
  };

  /// Each parameter's name starts with `prefix`. Throws ValueError if the architecture is invalid.
  explicit Network(NetworkSpec spec, const autodiff::InitOptions& options = {},
                   const std::string& prefix = "");

  /// The ids of these words for the tables, on the host.
  [[nodiscard]] autodiff::Tensor encode(std::span<const Word> words) const {
    return spec_.lexicon.encode(spec_.architecture, words);
  }

  /// Each word's pieces for a pretrained encoder; nothing without one.
  [[nodiscard]] std::optional<autodiff::Ragged> pieces(std::span<const Word> words) const;

  /// Each word's vector in context, from what those two give for some sentences.
  [[nodiscard]] autodiff::Var vectors(autodiff::Tape& tape, const autodiff::Ragged& ids,
                                      const std::optional<autodiff::Ragged>& pieces) const;

  /// Each output's scores, on the device.
  [[nodiscard]] std::vector<autodiff::Ragged> scores(const WordBatch& batch) const;

  [[nodiscard]] std::vector<autodiff::Parameter> parameters() const;

  /// Rounds the weights for 8-bit inference.
  void quantize() const;

  /// A table of the layers, for people to read.
  [[nodiscard]] std::string summary() const;

  [[nodiscard]] const NetworkSpec& spec() const { return spec_; }
  [[nodiscard]] autodiff::Device device() const { return device_; }

  /// The size of a word's vector.
  [[nodiscard]] Index width() const { return width_; }

  /// The layers behind `vectors`. With a pretrained encoder, neither this nor `main` can be run.
  [[nodiscard]] const autodiff::Model& body() const { return body_; }
  [[nodiscard]] const std::vector<Output>& outputs() const { return outputs_; }

  /// The body, and then the first output.
  [[nodiscard]] const autodiff::Model& main() const { return parts_.front(); }

  /// Undefined if there is none.
  [[nodiscard]] const autodiff::Model& pretrained_encoder() const { return pretrained_encoder_; }

  /// The weights of each. Word vectors are frozen.
  [[nodiscard]] const std::vector<autodiff::Parameter>& tables() const { return tables_; }

 private:
  /// These give the layers up to the outputs.
  std::vector<autodiff::Model> build_body(const std::vector<autodiff::Model>& tables,
                                          const std::string& prefix);
  std::vector<autodiff::Model> build_pretrained_body(const std::vector<autodiff::Model>& tables,
                                                     autodiff::InitOptions options);

  NetworkSpec spec_;
  autodiff::Device device_;
  autodiff::Model body_;
  Index width_ = 0;
  std::optional<WordPieces> word_pieces_;
  autodiff::Model pretrained_encoder_;
  autodiff::Model features_;  // what the tables add to a word's first piece, if there are any
  std::vector<Output> outputs_;
  std::vector<autodiff::Model> parts_;  // main(), and then each other output
  std::vector<autodiff::Parameter> tables_;
};

}  // namespace tagger
