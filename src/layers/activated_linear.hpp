#pragma once

#include <functional>
#include <string>

#include "autodiff/layers/linear.hpp"

namespace autodiff {

using RowFunction = std::function<Var(const Var&)>;

/// One layer of the given kind that computes `activation(x W^T + b)`; the activation may be empty.
Model activated_linear(std::string kind, const LinearOptions& options, RowFunction activation);

}  // namespace autodiff
