#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tagger/common.hpp"
#include "tagger/model/prediction.hpp"
#include "tagger/model_spec.hpp"
#include "tagger/splitter/splitter.hpp"
#include "text/sentence_reader.hpp"

namespace tagger {

/// A network that tags words, and perhaps a splitter that finds them. Any number of threads may
/// predict with one.
class TaggerModel {
 public:
  /// An untrained model. Throws ValueError if the spec is invalid.
  explicit TaggerModel(ModelSpec spec, const autodiff::InitOptions& options = {});

  /// Throws FileError if the file is not a tagger's model.
  static TaggerModel load(const std::string& path, autodiff::Device device = {});

  /// Rounds the weights for 8-bit inference.
  void quantize() const;

  /// `provenance` adds to the spec's, in the file.
  void save(const std::string& path, const autodiff::Metadata& provenance = {}) const;

  [[nodiscard]] Prediction predict(const WordBatch& batch,
                                   const PredictOptions& options = {}) const;

  /// Whether the training data is known to lack this form.
  [[nodiscard]] bool is_unseen(std::string_view form) const;
  [[nodiscard]] bool knows_its_training_words() const {
    return network_.spec().lexicon.seen.size() > 0;
  }

  /// The tags of its `columns()[output]`; for lemmas, the names of edit scripts.
  [[nodiscard]] const std::vector<std::string>& tags(std::size_t output = 0) const {
    return network_.spec().outputs[output].tags;
  }

  /// All of them, for a reader to know the model's columns by.
  [[nodiscard]] std::vector<ModelTags> model_tags() const;

  /// Its splitter, or else Unicode's rules.
  [[nodiscard]] const Tokenizer& tokenizer() const {
    if (splitter_) return *splitter_;
    return network_.spec().pretrained ? name_rules() : unicode_rules();
  }

  /// Those of the network, and then of the splitter.
  [[nodiscard]] std::vector<autodiff::Parameter> parameters() const;

  /// A copy.
  [[nodiscard]] ModelSpec spec() const;

  [[nodiscard]] autodiff::Metadata settings() const {
    return network_.spec().architecture.settings();
  }
  [[nodiscard]] const Network& network() const { return network_; }
  [[nodiscard]] const std::optional<Splitter>& splitter() const { return splitter_; }
  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] const autodiff::Metadata& provenance() const { return provenance_; }

 private:
  std::vector<Column> columns_;
  Network network_;
  std::optional<Lemmatizer> lemmatizer_;
  std::optional<Splitter> splitter_;
  autodiff::Metadata provenance_;
};

}  // namespace tagger
