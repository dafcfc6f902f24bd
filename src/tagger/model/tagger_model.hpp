#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tagger/common.hpp"
#include "tagger/model/model_spec.hpp"
#include "tagger/model/network.hpp"
#include "text/guess.hpp"

namespace tagger {

struct PredictOptions {
  bool probabilities = false;
  std::size_t runners_up = 0;  ///< Implies probabilities. There are fewer if the tags run out.
};

/// The guesses for a batch. Their tags are views that last as long as the model.
struct Prediction {
  [[nodiscard]] Guesses guesses() const& { return {all, per_word}; }
  [[nodiscard]] Guesses guesses() const&& = delete;

  std::vector<Guess> all;
  std::size_t per_word = 1;
};

/// A ModelSpec and its network. Any number of threads may predict with one.
class TaggerModel {
 public:
  /// An untrained model. Throws ValueError if the architecture is invalid.
  explicit TaggerModel(ModelSpec spec, const autodiff::InitOptions& options = {});

  /// Throws FileError if the file is not a tagger's model.
  static TaggerModel load(const std::string& path, autodiff::Device device = {});

  /// `provenance` adds to the spec's, in the file.
  void save(const std::string& path, const autodiff::Metadata& provenance = {}) const;

  [[nodiscard]] Prediction predict(const WordBatch& batch,
                                   const PredictOptions& options = {}) const;

  /// The network's input for these words, on the host.
  [[nodiscard]] autodiff::Tensor encode(std::span<const Word> words) const {
    return spec_.lexicon.encode(spec_.architecture, words);
  }

  /// Whether the training data is known to lack this form.
  [[nodiscard]] bool is_unseen(std::string_view form) const {
    return knows_its_training_words() && !spec_.lexicon.has_seen(form);
  }
  [[nodiscard]] bool knows_its_training_words() const { return spec_.lexicon.seen.size() > 0; }

  [[nodiscard]] autodiff::Metadata settings() const { return spec_.architecture.settings(); }
  [[nodiscard]] const ModelSpec& spec() const { return spec_; }
  [[nodiscard]] const Network& layers() const { return network_; }
  [[nodiscard]] const autodiff::Model& network() const { return network_.whole; }
  [[nodiscard]] const std::vector<std::string>& tags() const { return spec_.tags; }
  [[nodiscard]] Column column() const { return spec_.column; }
  [[nodiscard]] autodiff::Device device() const { return device_; }
  [[nodiscard]] const autodiff::Metadata& provenance() const { return spec_.provenance; }

 private:
  ModelSpec spec_;
  autodiff::Device device_;
  Network network_;
};

}  // namespace tagger
