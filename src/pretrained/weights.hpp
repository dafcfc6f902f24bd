#pragma once

// Between our parameters and the tensors of `transformers`.

#include <string>
#include <vector>

#include "autodiff/io/save.hpp"
#include "pretrained/config.hpp"

namespace autodiff::pretrained {

class Folder;

/// A folder's weights. Errors are FileErrors.
class Weights {
 public:
  /// Throws if the file is too small for the config.
  Weights(const Folder& folder, const Config& config);

  /// Fills a model from `build_encoder`. Throws if the file's encoder has other tensors too.
  void load_encoder(const Model& encoder) const;

  /// Fills a model from `build_head`. A new head takes only BERT's pooler, if that is there.
  void load_head(const Model& model, Head head, bool is_new) const;

  /// The pooler, under the names of a bare encoder. Only BERT's head for texts uses it.
  [[nodiscard]] std::vector<NamedTensor> pooler() const;

 private:
  [[nodiscard]] bool has(const std::string& name) const;

  ModelFile file_;
  Family family_;
  std::string prefix_;
};

/// What comes before the encoder's names in a model with a head.
std::string prefix_of(Family family);

/// Their names for a parameter of `build_encoder`, without that prefix, and of `build_head`.
std::string name_in_encoder(Family family, std::string path);
std::string name_in_head(Family family, Head head, const std::string& path);

}  // namespace autodiff::pretrained
