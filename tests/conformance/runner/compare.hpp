#pragma once

#include "case.hpp"

namespace autodiff::conformance {

struct Precision {
  DType dtype;       ///< Of every real result.
  double tolerance;  ///< |got - want| may be at most tolerance (1 + |want|).
};

/// One line for each tensor that is missing, unexpected or wrong, named with `prefix` before it.
std::vector<std::string> compare(const std::string& prefix, const Tensors& got, const Tensors& want,
                                 const Precision& precision);

}  // namespace autodiff::conformance
