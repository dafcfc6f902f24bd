#pragma once

namespace autodiff {

struct ReduceOps {};

}  // namespace autodiff
