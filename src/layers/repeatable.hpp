#pragma once

#include "autodiff/layers/model.hpp"

namespace autodiff {

/// A layer whose results, in inference, follow from its input, its parameters and its inner models
/// alone. A user's layer may also read something that changes between batches.
class RepeatableLayer : public Layer {
 public:
  /// Where its input goes, and nowhere else.
  enum class Reads { values, ids, first_inner_model, every_inner_model };

  [[nodiscard]] virtual Reads reads() const { return Reads::values; }
};

}  // namespace autodiff
