#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "autodiff/io/save.hpp"
#include "pretrained/description.hpp"
#include "tagger/model/lexicon.hpp"

namespace tagger {

/// One thing that a network says of each word.
struct OutputSpec {
  static constexpr std::size_t max_tags = 10'000;
  static constexpr std::size_t max_tag_bytes = 1'000;

  /// Another program's labels as tags, in NFC as gold tags are. Throws FileError if they cannot be.
  static std::vector<std::string> imported_tags(const std::vector<std::string>& labels);

  std::string name;
  std::vector<std::string> tags;  ///< In the order of its scores.

  /// The tag transitions that a CRF allows: bool (1 + tags, 1 + tags), by the tag before and the
  /// tag after. The first row is the start of the sentence, and the first column its end. The first
  /// output leaves it out if all are allowed, and any other if it has no CRF.
  autodiff::Tensor transitions = {};
};

/// All of a network but its weights.
struct NetworkSpec {
  /// Reads the metadata "PART.architecture" and so on, and the extras that start with `prefix`.
  /// Throws ValueError if they are damaged, or claim more weights than the file holds.
  static NetworkSpec read(const autodiff::ModelFile& file, const std::string& part,
                          const std::string& prefix, std::span<const std::string> outputs);
  void write(autodiff::SaveOptions& file, const std::string& part, const std::string& prefix) const;

  [[nodiscard]] bool has_crf(std::size_t output) const {
    return output == 0 ? architecture.crf : outputs[output].transitions.defined();
  }

  /// What tells an output's keys and layers from those of the first, whose names are plain.
  [[nodiscard]] std::string suffix(std::size_t output) const {
    return output == 0 ? "" : "-" + outputs[output].name;
  }

  /// Null if it has none of that name.
  [[nodiscard]] const OutputSpec* output(std::string_view name) const;

  Architecture architecture;
  std::vector<OutputSpec> outputs;
  Lexicon lexicon = {};

  /// Null unless the architecture's encoder is a pretrained one.
  std::shared_ptr<const autodiff::pretrained::Description> pretrained = {};
};

}  // namespace tagger
