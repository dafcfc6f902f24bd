#pragma once

#include <optional>
#include <span>
#include <vector>

#include "autodiff/layers/crf.hpp"
#include "tagger/model/architecture.hpp"

namespace tagger {

/// The layers of a tagger. The models share their parameters, whose names and order are part of the
/// file formats.
struct Network {
  /// `rows` has the row count of each table. `transitions` is for a CRF, as in ModelSpec.
  Network(const Architecture& architecture, std::span<const Index> rows, Index tag_count,
          const autodiff::Tensor& transitions, const autodiff::InitOptions& options);

  autodiff::Model whole;  ///< From a word's ids to a score for each tag: `body`, then `output`.
  autodiff::Model body;   ///< From its ids to its vector in context.
  autodiff::Model output;
  std::optional<autodiff::CRF> crf;
  std::vector<autodiff::Parameter> tables;  ///< The weights of each. Word vectors are frozen.
};

/// A lower bound on the network's weights, to test a file's claims before allocating for them.
Index least_weights(const Architecture& architecture, std::span<const Index> rows, Index tag_count);

}  // namespace tagger
