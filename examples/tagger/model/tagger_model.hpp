#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tagger/model/blueprint.hpp"
#include "tagger/model/network.hpp"
#include "tagger/text/guess.hpp"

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

/// A blueprint and its network. Any number of threads may predict with one.
class TaggerModel {
 public:
  /// An untrained one. Throws ValueError if the architecture is unsound.
  explicit TaggerModel(Blueprint blueprint, const autodiff::InitOptions& options = {});

  /// Throws FileError if the file is not a tagger's model.
  static TaggerModel load(const std::string& path, autodiff::Device device = {});

  /// `provenance` adds to the blueprint's, in the file.
  void save(const std::string& path, const autodiff::Metadata& provenance = {}) const;

  [[nodiscard]] Prediction predict(const WordBatch& batch,
                                   const PredictOptions& options = {}) const;

  /// The network's input for these words, on the host.
  [[nodiscard]] autodiff::Tensor encode(std::span<const Word> words) const {
    return blueprint_.lexicon.encode(blueprint_.architecture, words);
  }

  /// Whether the training data is known to lack this form.
  [[nodiscard]] bool is_unseen(std::string_view form) const {
    return knows_its_training_words() && !blueprint_.lexicon.has_seen(form);
  }
  [[nodiscard]] bool knows_its_training_words() const { return blueprint_.lexicon.seen.size() > 0; }

  [[nodiscard]] autodiff::Metadata settings() const { return blueprint_.architecture.settings(); }
  [[nodiscard]] const Blueprint& blueprint() const { return blueprint_; }
  [[nodiscard]] const Network& layers() const { return network_; }
  [[nodiscard]] const autodiff::Model& network() const { return network_.whole; }
  [[nodiscard]] const std::vector<std::string>& tags() const { return blueprint_.tags; }
  [[nodiscard]] Column column() const { return blueprint_.column; }
  [[nodiscard]] autodiff::Device device() const { return device_; }
  [[nodiscard]] const autodiff::Metadata& provenance() const { return blueprint_.provenance; }

 private:
  Blueprint blueprint_;
  autodiff::Device device_;
  Network network_;
};

}  // namespace tagger
