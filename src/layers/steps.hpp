#pragma once

#include <algorithm>
#include <span>

#include "autodiff/layers/model.hpp"

namespace autodiff {

inline Var run_steps(std::span<const Model> steps, Var x) {
  for (const Model& step : steps) x = step(x);
  return x;
}

inline bool all_rowwise(std::span<const Model> models) {
  return std::all_of(models.begin(), models.end(),
                     [](const Model& model) { return model.is_rowwise(); });
}

/// Whether a model has made one row of each of its input's sequences.
inline bool is_pooled(const Var& y, const Layout& input) {
  return !y.layout().defined() && y.shape(0) == input.count();
}

}  // namespace autodiff
