#pragma once

namespace autodiff {

struct SoftmaxOps {};

}  // namespace autodiff
