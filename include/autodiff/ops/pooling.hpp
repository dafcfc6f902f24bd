#pragma once

namespace autodiff {

struct PoolingOps {};

}  // namespace autodiff
