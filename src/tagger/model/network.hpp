#pragma once

#include <optional>
#include <span>
#include <vector>

#include "autodiff/layers/crf.hpp"
#include "tagger/model/network_spec.hpp"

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

  /// The input for these words, on the host.
  [[nodiscard]] autodiff::Tensor encode(std::span<const Word> words) const {
    return spec_.lexicon.encode(spec_.architecture, words);
  }

  /// Each output's scores, on the device.
  [[nodiscard]] std::vector<autodiff::Ragged> scores(const WordBatch& batch) const;

  [[nodiscard]] std::vector<autodiff::Parameter> parameters() const;

  /// A table of the layers, for people to read.
  [[nodiscard]] std::string summary() const;

  [[nodiscard]] const NetworkSpec& spec() const { return spec_; }
  [[nodiscard]] autodiff::Device device() const { return device_; }

  /// From a word's ids to its vector in context.
  [[nodiscard]] const autodiff::Model& body() const { return body_; }
  [[nodiscard]] const std::vector<Output>& outputs() const { return outputs_; }

  /// The body, and then the first output.
  [[nodiscard]] const autodiff::Model& main() const { return parts_.front(); }

  /// The weights of each. Word vectors are frozen.
  [[nodiscard]] const std::vector<autodiff::Parameter>& tables() const { return tables_; }

 private:
  NetworkSpec spec_;
  autodiff::Device device_;
  autodiff::Model body_;
  std::vector<Output> outputs_;
  std::vector<autodiff::Model> parts_;  // main(), and then each other output
  std::vector<autodiff::Parameter> tables_;
};

}  // namespace tagger
