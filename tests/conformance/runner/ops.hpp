#pragma once

#include <functional>
#include <string>
#include <vector>

#include "autodiff/kernels/loss.hpp"
#include "run.hpp"

namespace autodiff::conformance {

/// One way to compute an op. If an op has several, a case must pass in each.
struct Implementation {
  std::string op;
  std::function<void(Run&)> compute;
  std::string variant;  ///< Tells them apart in reports.
  bool host_only = false;
};

using Implementations = std::vector<Implementation>;

/// A loss's attribute of that name.
Reduction reduction(Run& r);

Implementations array_ops();
Implementations indexing_ops();
Implementations math_ops();
Implementations linalg_ops();
Implementations recurrent_ops();
Implementations sequence_ops();
Implementations training_ops();

}  // namespace autodiff::conformance
