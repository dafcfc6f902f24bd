#pragma once

#include <optional>

#include "tagger/model/network_spec.hpp"
#include "tagger/splitter/splitter_spec.hpp"

namespace tagger {

/// All of a model but its weights.
struct ModelSpec {
  /// Throws FileError if the file is not a tagger's model, or claims more weights than it holds.
  static ModelSpec read(const autodiff::ModelFile& file);

  /// Whether the file is a model with a pretrained encoder. False if it is unreadable.
  static bool is_pretrained(const std::string& path);

  /// What to store beside the weights. `more` adds to the provenance.
  [[nodiscard]] autodiff::SaveOptions for_saving(autodiff::Metadata more = {}) const;

  /// The oldest version of the metadata and the extras that can hold it. The core library versions
  /// the container.
  [[nodiscard]] Index format() const;

  /// Those of the tagger's outputs, which are named for them, in the order of `all_columns`.
  [[nodiscard]] std::vector<Column> columns() const;

  NetworkSpec tagger;
  std::optional<SplitterSpec> splitter = {};
  autodiff::Metadata provenance = {};  ///< How the model was made, for people to read.
};

}  // namespace tagger
