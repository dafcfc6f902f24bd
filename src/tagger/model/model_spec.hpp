#pragma once

#include <string>
#include <vector>

#include "autodiff/io/save.hpp"
#include "tagger/model/lexicon.hpp"

namespace tagger {

/// All of a model but its weights.
struct ModelSpec {
  /// The version of the metadata and the extras. The core library versions the container.
  static constexpr Index format_version = 1;
  static constexpr std::size_t max_tags = 10'000;
  static constexpr std::size_t max_tag_bytes = 1'000;

  /// Throws FileError if the file is not a tagger's model, or claims more weights than it holds.
  static ModelSpec read(const autodiff::ModelFile& file);

  /// What to store beside the weights. `more` adds to the provenance.
  [[nodiscard]] autodiff::SaveOptions for_saving(autodiff::Metadata more = {}) const;

  Architecture architecture;
  std::vector<std::string> tags;  ///< In the order of the network's outputs.
  Column column = Column::upos;
  Lexicon lexicon;

  /// The tag transitions that a CRF allows, if not all: bool (1 + tags, 1 + tags), by the tag
  /// before and the tag after. The first row is the start of the sentence, and the first column its
  /// end.
  autodiff::Tensor transitions;

  autodiff::Metadata provenance;  ///< How the model was made, for people to read.
};

}  // namespace tagger
