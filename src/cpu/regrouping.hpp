#pragma once

// The loops along an axis want lines that are long, or many lines side by side. Others, such as
// rows of 3, are faster if they are first transposed into one of those forms.

#include "core/function_ref.hpp"
#include "kernels/softmax.hpp"

namespace autodiff {

using LineKernel = FunctionRef<void(const ColumnGroups&, const Tensor& a, const Tensor& b, Into y)>;

/// Runs the kernel on these operands, or on transposed copies. Each has all the groups' elements,
/// or one for each line; b may be undefined.
void run_regrouped(const ColumnGroups& groups, const Tensor& a, const Tensor& b, Into y,
                   LineKernel kernel);

}  // namespace autodiff
