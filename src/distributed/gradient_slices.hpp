#pragma once

#include <span>
#include <vector>

#include "autodiff/tape/parameter.hpp"
#include "distributed/coordinator.hpp"

namespace autodiff::detail {

/// What travels of one parameter's gradient: all of it, or some rows.
struct GradientSlice {
  [[nodiscard]] Shape shape() const;

  /// Writes this rank's gradient times `scale` to a vector of the slice's size. A scale of 0 gives
  /// zeros, even for NaN.
  void pack(Tensor slot, double scale) const;

  /// Makes such a vector the gradient.
  void unpack(const Tensor& slot) const;

  Parameter parameter;
  Tensor rows;  ///< Rising, on the parameter's device; undefined for all of it.
};

/// The same slices on every rank: one for each parameter to which a rank that `contributes` has
/// given a gradient. Call it inside `Coordinator::synchronize`.
std::vector<GradientSlice> agree_on_slices(Coordinator& coordinator,
                                           std::span<const Parameter> parameters, bool contributes);

}  // namespace autodiff::detail
