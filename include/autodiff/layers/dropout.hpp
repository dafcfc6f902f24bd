#pragma once

// Dropout as a layer.

#include "autodiff/layers/model.hpp"

namespace autodiff {

/// How much a Dropout drops.
struct DropoutOptions {
  double rate = 0.5;  ///< The probability of zeroing an element, from 0 to 1.
};

/// The `dropout` op as a layer: active in training only.
class Dropout : public Model {
 public:
  explicit Dropout(const DropoutOptions& options = {});
  explicit Dropout(double rate) : Dropout(DropoutOptions{rate}) {}
};

}  // namespace autodiff
