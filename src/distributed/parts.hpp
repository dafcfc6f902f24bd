#pragma once

#include <span>
#include <vector>

#include "autodiff/tape/parameter.hpp"
#include "distributed/assembly.hpp"

namespace autodiff::detail {

/// What travels of one parameter's gradient: all of it, or some rows.
struct Part {
  [[nodiscard]] Shape shape() const;

  /// Writes this rank's gradient times `scale` to a vector of the part's size. A scale of 0 gives
  /// zeros, even for NaN.
  void pack(Tensor slot, double scale) const;

  /// Makes such a vector the gradient.
  void unpack(const Tensor& slot) const;

  Parameter parameter;
  Tensor rows;  ///< Rising, on the parameter's device; undefined for all of it.
};

/// The same parts on every rank: one for each parameter to which a rank that `contributes` has
/// given a gradient. It is business for a meeting.
std::vector<Part> agree_on_parts(Assembly& assembly, std::span<const Parameter> parameters,
                                 bool contributes);

}  // namespace autodiff::detail
