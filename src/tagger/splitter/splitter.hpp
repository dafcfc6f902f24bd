#pragma once

#include <span>
#include <vector>

#include "tagger/model/edit_script.hpp"
#include "tagger/model/network.hpp"
#include "tagger/splitter/splitter_spec.hpp"

namespace tagger {

/// A tokenizer that was learnt from a treebank: a small network that tags the pieces of a text.
class Splitter final : public Tokenizer {
 public:
  /// An untrained one. Throws ValueError if the spec is invalid.
  explicit Splitter(SplitterSpec spec, const autodiff::InitOptions& options = {});

  void split(std::span<Passage> passages) const override;

  [[nodiscard]] const Network& network() const { return network_; }

  /// A copy.
  [[nodiscard]] SplitterSpec spec() const { return {network_.spec(), orthography_}; }

 private:
  class Batch;

  Network network_;
  Orthography orthography_;
  std::vector<EditScript> expansions_;  // the first is for a token that stays whole
};

}  // namespace tagger
